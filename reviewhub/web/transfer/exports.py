"""Downloading the cases of a list, or their decisions or panels."""

from django import forms
from django.http import HttpResponseBase
from django.shortcuts import render

from cases.models import Case
from policies.roles import Ability
from reviewhub.core.shapes import read_shape
from reviewhub.exporting.exporter import ExportOptions, as_download, export_cases
from reviewhub.web.pages import PageRequest, errors_into, page
from reviewhub.web.review.filters import Filters, domains_for

KINDS = [
    ("cases", "Cases: what each asked, and how it stands"),
    ("decisions", "Decisions: who decided what, and why"),
    ("panels", "Recorded panels: each blind review beside the truth, for reviewhub evaluate"),
]
FORMATS = [("csv", "CSV, for a spreadsheet"), ("jsonl", "JSON Lines, for a program")]


def _day(label: str) -> forms.DateField:
    return forms.DateField(label=label, required=False, widget=forms.DateInput({"type": "date"}))


class ExportForm(forms.Form):
    kind = forms.ChoiceField(label="What to export", choices=KINDS, initial="cases", widget=forms.RadioSelect)
    format = forms.ChoiceField(choices=FORMATS, initial="csv", widget=forms.RadioSelect)
    domain = forms.ChoiceField(required=False)
    since = _day("Opened from (UTC)")
    until = _day("Opened until (UTC)")

    def __init__(self, request: PageRequest) -> None:
        super().__init__(request.GET if "kind" in request.GET else None, initial={"domain": request.GET.get("domain")})
        domains = [(name, name) for name in domains_for(request.access, Ability.READ)]
        self.fields["domain"].choices = [("", "All that you may read"), *domains]  # type: ignore[attr-defined]


@page(who=(Ability.READ,))
def export(request: PageRequest) -> HttpResponseBase:
    form, filters = ExportForm(request), Filters(request)
    if form.is_valid():
        with errors_into(form):
            wanted = {name: value for name, value in form.cleaned_data.items() if value}
            kind = wanted.pop("kind")
            options = read_shape(ExportOptions, wanted)
            return as_download(
                export_cases(request.access, kind, options, filters.narrow(Case.objects.all())), kind, options
            )
    carried = [
        (name, "Search" if name == "q" else filters[name].label, value, _in_words(filters.fields[name], value))
        for name, value in filters.chosen.items()
        if name != "domain"
    ]
    return render(
        request, "transfer/export.html", {"form": form, "carried": carried}, status=400 if form.is_bound else 200
    )


def _in_words(field: forms.Field, value: str) -> str:
    return str(dict(getattr(field, "choices", ())).get(value, value))
