"""The card of tokens, and each person's own page of them."""

from datetime import timedelta
from typing import Any

from django import forms
from django.db.models import BooleanField, Case, Q, When
from django.http import HttpResponse
from django.utils import timezone

from reviewhub.core.models import User
from reviewhub.people.tokens import expire_token, issue_token, revoke_token
from reviewhub.web.govern.submitting import address_of, data_for, number_in, press, show
from reviewhub.web.pages import ANYONE_SIGNED_IN, GET_OR_POST, PageRequest, page
from reviewhub.web.paging import page_of

GRACE = timedelta(hours=24)
LIFETIMES = [("7", "7 days"), ("30", "30 days"), ("90", "90 days"), ("365", "A year"), ("0", "Until revoked")]


class TokenForm(forms.Form):
    label = forms.CharField(label="What it is for", max_length=100, required=False)
    days = forms.TypedChoiceField(label="Lasts", choices=LIFETIMES, coerce=int, initial="90")


class Tokens:
    def __init__(self, request: PageRequest, account: User) -> None:
        self._request, self._account = request, account
        self._form, self._secret = TokenForm(data_for(request, "issue")), ""

    def change(self) -> HttpResponse | None:
        """A new token is shown in the reply itself, since a redirect would have to store it."""
        request, access, account, form = self._request, self._request.access, self._account, self._form
        if form.is_valid():
            lifetime = timedelta(days=form.cleaned_data["days"]) or None
            self._secret, self._form = issue_token(access, account, form.cleaned_data["label"], lifetime), TokenForm()
        if not data_for(request, "revoke", "expire"):
            return None
        token = number_in(request.POST, "token")
        buttons = {
            "revoke": (lambda: revoke_token(access, account, token), "The token is revoked."),
            "expire": (lambda: expire_token(access, account, token, GRACE), "The token ends within 24 hours."),
        }
        return press(request, buttons)

    def card(self) -> dict[str, Any]:
        ended = Q(revoked_at__isnull=False) | Q(expires_at__lte=timezone.now())
        tokens = self._account.tokens.annotate(
            is_live=Case(When(ended, False), default=True, output_field=BooleanField())
        )
        return {
            "token_form": self._form,
            "new_token": self._secret,
            "tokens": page_of(self._request, tokens, size=20),
            "api": address_of(self._request, "/api/v1"),
        }


@page(who=ANYONE_SIGNED_IN, methods=GET_OR_POST)
def own(request: PageRequest) -> HttpResponse:
    tokens = Tokens(request, request.user)
    return tokens.change() or show(request, "own_tokens", may_issue=True, **tokens.card())
