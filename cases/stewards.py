"""A case that serves a longer process, such as a goal, has a steward that the shared moves consult."""

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Protocol

from cases.models import Case
from cases.work import Work

if TYPE_CHECKING:
    from cases.deciding import Grounds
    from cases.panel.briefs import Exhibit
    from cases.panel.sitting import Sitting
    from cases.people.request import DecisionRequest
    from cases.vocabulary import Outcome
    from policies.access import Access
    from reviewers.exchange import WorkBrief
    from reviewers.spec import ReviewerSpec


class Steward(Protocol):
    """A method that returns True has made the move itself, and the caller does no more."""

    def proceed(self) -> bool: ...
    def going_to_person(self) -> None: ...
    def has_taken(self, access: "Access", request: "DecisionRequest") -> bool: ...
    def take_request(self, access: "Access", request: "DecisionRequest") -> bool: ...
    def take_decision(self, outcome: "Outcome", grounds: "Grounds") -> bool: ...
    def cancelled(self) -> None: ...
    def dependencies_moved(self) -> None: ...
    def refuse_change(self) -> None: ...

    def named_reviewers(self) -> Collection[str]:
        """Those who may sit although the case's review does not list them."""

    def admits(self, spec: "ReviewerSpec") -> bool: ...
    def convene(self) -> bool: ...
    def exhibits(self, held: Sequence["Exhibit"]) -> list["Exhibit"]: ...
    def brief(self, sitting: "Sitting", version: str) -> "WorkBrief": ...
    def close_round(self, sitting: "Sitting", number: int, limit: str | None) -> None: ...


# By case type, so that no other case pays a query. Each app adds its own when it is loaded.
FINDERS: dict[str, Callable[[Work, Case], Steward | None]] = {}


def steward_of(work: Work, case: Case) -> Steward | None:
    find = FINDERS.get(case.case_type)
    return find(work, case) if find else None
