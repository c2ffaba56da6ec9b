"""A person's own notifications."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from reviewhub.outreach.models import Outlet
from reviewhub.outreach.notifications.audience import preference_of, set_preference
from reviewhub.outreach.shapes import Section, Topic
from reviewhub.web.govern.submitting import done
from reviewhub.web.outreach.forms import topics_field
from reviewhub.web.pages import ANYONE_SIGNED_IN, GET_OR_POST, PageRequest, errors_into, page


class OwnForm(forms.Form):
    address = forms.EmailField(label="Email address", required=False)
    about = topics_field("Email me when", required=False)


@page(who=ANYONE_SIGNED_IN, methods=GET_OR_POST)
def choose(request: PageRequest) -> HttpResponse:
    preference = preference_of(request.user)
    chosen = {"address": preference.address, "about": [topic for topic in Topic if topic not in preference.muted]}
    form = OwnForm(request.POST if request.method == "POST" else None, initial=chosen)
    if request.user.email:
        form.fields["address"].help_text = "If empty, your account's own is used."
        form.fields["address"].widget.attrs["placeholder"] = request.user.email
    if form.is_valid():
        with errors_into(form):
            set_preference(request.access, form.cleaned_data["address"], form.cleaned_data["about"])
            return done(request, "Saved.")
    channels = Outlet.objects.filter(section=Section.NOTIFICATIONS, enabled=True)
    context = {"form": form, "is_set_up": any(channel.document.get("to") == "people" for channel in channels)}
    return render(request, "outreach/own.html", context, status=400 if form.errors else 200)
