"""Where a password link leads. Its secret stands in for the old password."""

from typing import Any

from allauth.account.utils import perform_login
from django import forms
from django.contrib import messages
from django.contrib.auth import password_validation
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from reviewhub.core.errors import NotFound
from reviewhub.people.passwords import account_for_link, use_password_link
from reviewhub.web.pages import GET_OR_POST, errors_into

NEW_PASSWORD = forms.PasswordInput({"autocomplete": "new-password"})


class PasswordForm(forms.Form):
    password = forms.CharField(
        strip=False, widget=NEW_PASSWORD, help_text=password_validation.password_validators_help_text_html()
    )
    again = forms.CharField(label="The same again", strip=False, widget=NEW_PASSWORD)

    def clean(self) -> dict[str, Any]:
        if not self.errors and self.cleaned_data["password"] != self.cleaned_data["again"]:
            self.add_error("again", "The two passwords differ.")
        return self.cleaned_data


@never_cache
@require_http_methods(GET_OR_POST)
def welcome(request: HttpRequest, number: int, secret: str) -> HttpResponse:
    form = PasswordForm(request.POST or None)
    try:
        account = account_for_link(number, secret)
        if form.is_valid():
            with errors_into(form):
                account = use_password_link(number, secret, form.cleaned_data["password"])
                messages.success(request, f"Your password is set. Next time, sign in as {account}.")
                # The link stands in for the password alone: an authenticator's code is still asked for.
                response: HttpResponse = perform_login(request, account)
                return response
    except NotFound as problem:
        return render(request, "govern/welcome.html", {"problem": problem}, status=problem.status)
    return render(
        request, "govern/welcome.html", {"account": account, "form": form}, status=400 if form.errors else 200
    )
