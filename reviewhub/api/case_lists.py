"""A page of the cases that an account may see."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from cases.models import Case
from cases.visibility import restrict
from policies.access import Access, per_account
from reviewhub.api.case_shapes import CaseSummary, summary_of
from reviewhub.api.paging import Page, PageQuery, page_from, page_of
from reviewhub.casefile import CaseFile
from reviewhub.core.compiled import Compiled


def _matching(access: Access, filters: dict[str, Any]) -> QuerySet[Case]:
    return restrict(access, with_own=True).filter(**filters)


@per_account
def _newest(access: Access, filters: tuple[tuple[str, Any], ...], limit: int) -> Compiled[Case]:
    """A program that watches a list asks for its first page again and again."""
    return Compiled(_matching(access, dict(filters)).order_by("-id")[: limit + 1])


def page_of_cases(access: Access, request: HttpRequest, query: PageQuery, filters: dict[str, Any]) -> Page[CaseSummary]:
    def present(case: Case) -> CaseSummary:
        return summary_of(CaseFile(access, case))

    if query.cursor:
        return page_of(request, query, _matching(access, filters), present)
    return page_from(request, query, _newest(access, tuple(filters.items()), query.limit).rows(), present, "id")
