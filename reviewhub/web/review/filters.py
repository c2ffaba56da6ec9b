"""The filters of the case lists. They live in the address, so a list can be shared and linked to."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.db.models.lookups import IContains
from django.utils import timezone

from cases.models import Case
from cases.visibility import readable
from cases.vocabulary import id_of
from policies.access import EVERYWHERE, Access
from policies.models import Domain
from policies.roles import Ability
from reviewhub.core.errors import Invalid
from reviewhub.web.pages import PageRequest
from reviewhub.web.words import options

MOST_WORDS = 8


def domains_for(access: Access, *abilities: Ability) -> list[str]:
    places = {place for ability in abilities for place in access.places(ability)}
    return list(Domain.objects.values_list("id", flat=True)) if EVERYWHERE in places else sorted(places)


def _menu(label: str, choices: list[tuple[str, str]]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=[("", label), *choices], required=False)


def _linked(label: str) -> forms.CharField:
    """Set by a link from elsewhere, and shown as a chip."""
    return forms.CharField(label=label, required=False, max_length=500, widget=forms.HiddenInput)


class Narrowing:
    """What the chosen filters ask of the database."""

    def __init__(self, access: Access, chosen: dict[str, str]) -> None:
        self.access, self.chosen = access, chosen

    @property
    def _case_number(self) -> int | None:
        text = self.chosen.get("q", "")
        return id_of(text) if text.upper().startswith("RC-") else None

    def by_index(self, cases: QuerySet[Case]) -> QuerySet[Case]:
        """Applies the filters that an index serves."""
        wanted: dict[str, Any] = {
            name: self.chosen[name] for name in ("domain", "status", "subject") if name in self.chosen
        }
        if "incident" in self.chosen:
            wanted["incident"] = id_of(self.chosen["incident"]) or 0
        if self._case_number:
            wanted["id"] = self._case_number
        return cases.filter(**wanted)

    @property
    def by_reading(self) -> Q:
        """The other filters, for which the database must read each case."""
        chosen = self.chosen
        columns = {"outcome": "outcome", "priority": "priority", "risk": "risk", "type": "case_type"}
        wanted = Q(**{column: chosen[name] for name, column in columns.items() if name in chosen})
        # A sender is not shown these, so it must not learn them from what matches.
        for name, column in (("reason", "wait_reason"), ("source", "source")):
            if name in chosen:
                wanted &= Q(**{column: chosen[name]}) & readable(self.access)
        if "overdue" in chosen:
            wanted &= Q(due_at__lt=timezone.now(), closed_at=None)
        for word in () if self._case_number else chosen.get("q", "").split(maxsplit=MOST_WORDS - 1):
            wanted &= self._holding(word)
        return wanted

    def _holding(self, word: str) -> Q:
        """A substring, because Chinese and Japanese put no spaces between words."""
        in_words = Q(statement__icontains=word) | Q(subject__icontains=word) | Q(source__icontains=word)
        in_effects = Q(IContains(Cast("effects", TextField()), word))
        # A sender whose signal joined another's case must not find it by the other's words.
        own_or_read = readable(self.access) | Q(submitter=self.access.user)
        return Q(id=id_of(word) or 0) | ((in_words | in_effects) & own_or_read)

    def narrow(self, cases: QuerySet[Case]) -> QuerySet[Case]:
        return self.by_index(cases).filter(self.by_reading)


class Filters(forms.Form, Narrowing):
    q = forms.CharField(required=False, max_length=500)
    domain = forms.CharField(required=False, max_length=64)
    status = _menu("Status", options("status"))
    outcome = _menu("Outcome", options("outcome"))
    priority = _menu("Priority", options("priority"))
    risk = _menu("Risk", options("risk"))
    reason = _menu("Reason", options("wait_reason"))
    subject = _linked("Subject")
    source = _linked("Source")
    incident = _linked("Incident")
    type = _linked("Type")
    overdue = _linked("Overdue")

    def __init__(self, request: PageRequest) -> None:
        super().__init__(request.GET)
        if not self.is_valid():
            name = next(iter(self.errors))
            raise Invalid(f"The filter {name} in this address is not valid. {self.errors[name][0]}")
        Narrowing.__init__(self, request.access, {name: value for name, value in self.cleaned_data.items() if value})

    @property
    def query(self) -> str:
        """What carries these filters on to another address."""
        return f"?{urlencode(self.chosen)}" if self.chosen else ""

    @property
    def chips(self) -> list[tuple[str, str, str, str]]:
        """The name, label and value of each linked filter, and the query without it."""
        return [
            (name, str(self.fields[name].label), value, urlencode(self._without(name)))
            for name, value in self.chosen.items()
            if self.fields[name].widget.is_hidden
        ]

    def _without(self, name: str) -> dict[str, str]:
        return {other: value for other, value in self.chosen.items() if other != name}
