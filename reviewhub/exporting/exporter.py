"""An export in flat memory. The page, the API and the command all call `export_cases`."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from typing import Literal, Self

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from pydantic import Field, model_validator

from cases.models import Case
from cases.visibility import restrict
from policies.access import Access
from policies.models import Domain
from policies.roles import Ability
from reviewhub.casefile import CaseFile
from reviewhub.core.errors import Invalid
from reviewhub.core.shapes import Name, Shape
from reviewhub.exporting.formats import FORMATS
from reviewhub.exporting.tables import TABLES

CASES_AT_ONCE = 200


class ExportOptions(Shape):
    format: Literal["csv", "jsonl"] = "csv"
    domain: Name | None = None
    since: date | None = Field(None, description="The first day, in UTC, on which the cases were opened.")
    until: date | None = Field(None, description="The last such day.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("the first day is after the last")
        return self


def export_cases(
    access: Access, kind: str, options: ExportOptions, among: QuerySet[Case] | None = None
) -> Iterator[bytes]:
    """Refuses before it yields anything. `among` narrows it to some of the cases."""
    if kind not in TABLES:
        raise Invalid(f"There is no export named {kind[:40]!r}. There are {', '.join(TABLES)}.")
    if options.domain or not access.can_anywhere(Ability.READ):
        access.require(Ability.READ, *filter(None, [options.domain]))
    cases = restrict(access) if among is None else restrict(access) & among
    if options.domain:
        if not Domain.objects.filter(id=options.domain).exists():
            raise Invalid(f"There is no domain named {options.domain!r}.", code="unknown_domain", field="domain")
        cases = cases.filter(domain_id=options.domain)
    if options.since:
        cases = cases.filter(opened_at__gte=datetime.combine(options.since, time.min, UTC))
    if options.until:
        cases = cases.filter(opened_at__lte=datetime.combine(options.until, time.max, UTC))
    return _pieces(access, kind, options.format, cases)


def _id_ranges() -> Iterator[tuple[int, int]]:
    """Of the cases that exist now. A restore leaves millions of numbers unused, so each range starts at a case."""
    ids = Case.objects.order_by("id").values_list("id", flat=True)
    done, last = 0, ids.last() or 0
    while done < last and (some := list(ids.filter(id__range=(done + 1, last))[:CASES_AT_ONCE])):
        yield some[0], (done := some[-1])


def _pieces(access: Access, kind: str, format_name: str, cases: QuerySet[Case]) -> Iterator[bytes]:
    table, form = TABLES[kind], FORMATS[format_name]
    yield form.head(table.columns)
    # By ranges of ids, so that whichever index the database picks, no step reads or sorts more than its own cases.
    for ends in _id_ranges():
        batch = cases.filter(id__range=ends).order_by("id")
        if files := [CaseFile(access, case) for case in batch]:
            records = table.records(files)
            yield form.body(table.columns, ([record[name] for name in table.columns] for record in records))


def as_download(pieces: Iterator[bytes], kind: str, options: ExportOptions) -> StreamingHttpResponse:
    name = "-".join(filter(None, (options.domain, kind, f"{timezone.now():%Y-%m-%d}"))) + f".{options.format}"
    headers = {"Content-Disposition": content_disposition_header(True, name), "Cache-Control": "no-store"}
    return StreamingHttpResponse(pieces, content_type=FORMATS[options.format].content_type, headers=headers)
