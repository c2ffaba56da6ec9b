"""The list of records, and one record's page, each as it stands or as it stood at the end of some day."""

from datetime import date, datetime, time

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from cases.work import Work
from effects.records.limits import bar_to_resubmitting
from effects.records.reading import Search, find_record, history_of, open_cases_about, read_for, search_records, see_all
from effects.records.visibility import CONTRIBUTING, SEEING
from policies.records import Wording
from policies.roles import Ability
from reviewhub.core.errors import Invalid
from reviewhub.core.shapes import read_shape
from reviewhub.web.pages import PageRequest, page
from reviewhub.web.paging import Stretch
from reviewhub.web.records.acting import RESUBMIT, acts_for
from reviewhub.web.records.forms import AsOfForm, FilterForm
from reviewhub.web.review.act_forms import filled
from reviewhub.web.review.filters import domains_for


def _moment(form: AsOfForm) -> datetime | None:
    """The end of the chosen day, where the reader is."""
    if not form.is_valid():
        raise Invalid(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    day: date | None = form.cleaned_data["as_of"]
    if day and not 1 < day.year < 9999:
        raise Invalid("as_of: the year is out of range.")
    return timezone.make_aware(datetime.combine(day, time.max)) if day else None


@page(who=SEEING)
def record_list(request: PageRequest) -> HttpResponse:
    access, form = request.access, FilterForm(request.GET)
    as_of = _moment(form)
    chosen = filled(form.cleaned_data)
    if not (access.can_anywhere(Ability.READ_HELD) or access.quarantines):
        form.fields["status"].choices = form.fields["status"].choices[:-1]  # type: ignore[attr-defined]
    search = read_shape(Search, chosen | {"as_of": as_of})
    found = Stretch.of(request, read_for(access, search), ("-pk",)).page_of(search_records(access, search))
    context = {
        "form": form,
        "chosen": chosen,
        "page": found,
        "rows": see_all(access, found.rows, as_of),
        "domains": domains_for(access, *SEEING),
        "may_submit": any(access.can_anywhere(ability) for ability in CONTRIBUTING),
    }
    return render(request, "records/list.html", context)


@page(who=SEEING)
def record_page(request: PageRequest, label: str) -> HttpResponse:
    access, form = request.access, AsOfForm(request.GET)
    as_of = _moment(form)
    seen = find_record(access, label, as_of)
    work, acts = Work(), {} if as_of else acts_for(access, seen)
    bar = bar_to_resubmitting(work, seen.record) if RESUBMIT in acts else None
    context = {
        "seen": seen,
        "record": seen.record,
        "state": seen.state,
        "wording": Wording(**seen.state.wording) if seen.state.wording else None,
        "form": form,
        "day": form.cleaned_data["as_of"],
        "history": history_of(access, seen)[::-1],
        "open_cases": [] if as_of or seen.status_only else open_cases_about(access, seen.record),
        "acts": [] if bar else [(f"{name}_record", act.label) for name, act in acts.items()],
        "bar": bar,
        "limits": work.policy_today(seen.record.domain_id).pack.records,
    }
    return render(request, "records/record.html", context)
