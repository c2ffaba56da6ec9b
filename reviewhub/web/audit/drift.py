"""The drift report: recent cases run again under today's reviewers and policy."""

from urllib.parse import urlencode

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from cases import recompute
from policies.roles import Ability
from reviewhub.web.operate.forms import Filters, domains_where, named, submitted
from reviewhub.web.pages import GET_OR_POST, PageRequest, page
from reviewhub.web.paging import PAGE_SIZE


class SampleForm(forms.Form):
    domain = forms.ChoiceField()
    count = forms.IntegerField(label="How many cases", initial=20, min_value=1, max_value=recompute.MOST_AT_ONCE)


@page(who=(Ability.MONITOR,), methods=GET_OR_POST)
def drift_report(request: PageRequest) -> HttpResponse:
    access, filters = request.access, Filters(request)
    chosen = filters.scope.domain
    form = SampleForm(request.POST if request.method == "POST" else None, initial={"domain": chosen})
    form.fields["domain"] = forms.ChoiceField(
        choices=[("", "Choose a domain"), *named(domains_where(access, Ability.MONITOR))]
    )

    def start(domain: str, count: int) -> str:
        return f"Recomputes started: {recompute.recompute_recent(access, domain, count)}."

    if submitted(request, form, start):
        return redirect(f"{reverse('drift')}?{urlencode({'domain': form.cleaned_data['domain']})}")
    found = recompute.comparisons(access, **({"domain_id": chosen} if chosen else {}))
    # One that was reopened may await a blind answer again.
    found = [one for one in found if one.case.closed_at]
    finished = [one for one in found if one.finished]
    changed = [one for one in finished if one.changes]
    context = {
        "filters": filters,
        "form": form,
        "finished": len(finished),
        "pending": len(found) - len(finished),
        "changed": len(changed),
        "turned": sum("leaning" in one.changes for one in changed),
        "share": len(changed) / len(finished) if finished else None,
        "listed": changed + [one for one in finished if not one.changes][:PAGE_SIZE],
    }
    return render(request, "audit/drift.html", context)
