"""The one table by which a record's status moves, and what its versions add up to."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any, Protocol


class Status(StrEnum):
    CANDIDATE = "candidate"
    ASSERTED = "asserted"
    DISPUTED = "disputed"
    REJECTED = "rejected"
    RETRACTED = "retracted"
    SUPERSEDED = "superseded"


HELD_TRUE = (Status.ASSERTED, Status.DISPUTED)
LIVE = (Status.CANDIDATE, *HELD_TRUE)
TURNED_DOWN = (Status.REJECTED, Status.RETRACTED)


class Change(StrEnum):
    SUBMITTED = "submitted"
    RESUBMITTED = "resubmitted"
    ASSERTED = "asserted"
    REJECTED = "rejected"
    DROPPED = "dropped"  # Its case was withdrawn or dismissed, or the gate blocked its effect.
    QUALIFIED = "qualified"
    DISPUTED = "disputed"
    UPHELD = "upheld"
    RETRACTED = "retracted"
    SUPERSEDED = "superseded"
    MERGED = "merged"
    ABSORBED = "absorbed"  # Another record was merged into it.
    SPLIT = "split"


MOVES: dict[Change, tuple[tuple[Status | None, ...], Status]] = {
    Change.SUBMITTED: ((None,), Status.CANDIDATE),
    Change.RESUBMITTED: (TURNED_DOWN, Status.CANDIDATE),
    Change.ASSERTED: ((None, Status.CANDIDATE), Status.ASSERTED),
    **dict.fromkeys((Change.REJECTED, Change.DROPPED), ((Status.CANDIDATE,), Status.REJECTED)),
    **dict.fromkeys((Change.QUALIFIED, Change.ABSORBED), ((Status.ASSERTED,), Status.ASSERTED)),
    Change.DISPUTED: ((Status.ASSERTED,), Status.DISPUTED),
    Change.UPHELD: ((Status.DISPUTED,), Status.ASSERTED),
    Change.RETRACTED: (HELD_TRUE, Status.RETRACTED),
    **dict.fromkeys((Change.SUPERSEDED, Change.MERGED, Change.SPLIT), ((Status.ASSERTED,), Status.SUPERSEDED)),
}
WORDING = (Change.SUBMITTED, Change.RESUBMITTED, Change.ASSERTED)


def moved(before: str | None, change: Change) -> Status:
    sources, after = MOVES[change]
    if before not in sources:
        raise ValueError(f"A record that is {before} cannot be {change}.")
    return after


class Step(Protocol):
    number: Any
    change: Any
    status: Any
    case_id: Any
    asked_by: Any
    related: Any
    wording: Any
    reason: Any
    qualifications: Any
    at: Any


@dataclass(frozen=True)
class State:
    version: int = 0
    status: str = ""
    changed_at: datetime | None = None
    case_id: int = 0
    wording: dict[str, Any] = field(default_factory=dict)
    author: str = ""
    origin_id: int = 0  # The case that reviewed this wording.
    qualifications: tuple[str, ...] = ()
    dispute: str = ""
    successors: tuple[int, ...] = ()
    disputes: int = 0
    resubmissions: int = 0

    def after(self, step: Step) -> "State":
        state = self
        if step.change in WORDING:
            state = replace(
                state, wording=step.wording, author=step.asked_by, origin_id=step.case_id, qualifications=()
            )
        return replace(
            state,
            version=step.number,
            status=step.status,
            changed_at=step.at,
            case_id=step.case_id,
            qualifications=tuple(dict.fromkeys((*state.qualifications, *step.qualifications))),
            dispute=step.reason if step.change == Change.DISPUTED else "",
            successors=tuple(step.related) if step.status == Status.SUPERSEDED else (),
            disputes=self.disputes + (step.change == Change.DISPUTED),
            resubmissions=self.resubmissions + (step.change == Change.RESUBMITTED),
        )


def state_of(steps: Iterable[Step], as_of: datetime | None = None) -> State:
    state = State()
    for step in sorted(steps, key=lambda step: step.number):
        if as_of and step.at > as_of:
            break
        state = state.after(step)
    return state


def label_of_record(record_id: int) -> str:
    return f"REC-{record_id}"


def id_of_record(label: str) -> int | None:
    prefix, _, digits = label.strip().upper().partition("-")
    return int(digits) if prefix == "REC" and digits.isascii() and digits.isdigit() and len(digits) < 18 else None
