"""A case as one line of a list. templates/macros/cases.jinja draws it."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from django.utils import timezone

from cases.models import Case
from cases.people.queue import suits_bulk
from policies.access import Access
from policies.vocabulary import RECORD, CaseType
from reviewhub.casefile import CaseFile
from reviewhub.web.review.why import reasons_for_a_person
from reviewhub.web.words import words


@lru_cache(1000)
def _tally(marks: tuple[str, ...]) -> str:
    return ", ".join(f"{words(verdict, 'verdict')}: {count}" for verdict, count in Counter(marks).items())


class Line:
    """Nothing here may cost a query."""

    def __init__(self, file: CaseFile) -> None:
        self.file, self.case = file, file.case
        self.marks: list[str] = file.findings.get("marks", [])

    @property
    def kind(self) -> str:
        """A goal's title reads like an order, and a record's like any claim, so a list names them."""
        if not self.file.in_full:
            return ""
        if self.case.case_type == CaseType.WORK_ACCEPTANCE:
            return "Goal"
        return "Record" if any(effect["via"] == RECORD for effect in self.case.effects) else ""

    @property
    def why(self) -> str:
        return next(iter(reasons_for_a_person(self.file)), "")

    @property
    def marks_in_words(self) -> str:
        return _tally(tuple(self.marks))

    @property
    def is_own(self) -> bool:
        return self.file.access.name in self.case.senders

    @property
    def suits_bulk(self) -> bool:
        return suits_bulk(self.file.access, self.case)

    @property
    def is_claimed(self) -> bool:
        return self.case.claimed_by_id is not None and self.case.is_claimed(timezone.now())


def lines_of(access: Access, cases: Iterable[Case]) -> list[Line]:
    return [Line(CaseFile(access, case)) for case in cases]
