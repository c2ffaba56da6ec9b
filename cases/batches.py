"""A machine step over whatever cases are ready, in which one bad case holds up no other."""

from collections.abc import Callable, Sequence

from cases.models import Case
from cases.work import Work, writing
from reviewhub.core.races import OUTAGE, retried, together_or_singly

PART = 500


def in_parts(case_ids: Sequence[int], step: Callable[[Work, list[Case]], None]) -> None:
    """Lock and write a few hundred at a time, so that no number of cases fills memory or leaves the database idle."""
    for start in range(0, len(case_ids), PART):
        with writing() as work:
            step(work, work.lock(case_ids[start : start + PART]))


def run_batch(
    draw: Callable[[], list[int]], step: Callable[[Work, Sequence[int]], None], set_aside: Callable[[int], None]
) -> bool:
    """Draw case ids and handle them in one transaction; if that fails, each alone. Says whether there were any."""
    drawn: list[int] = []

    @retried
    def together() -> None:
        with writing() as work:
            drawn[:] = dict.fromkeys(draw())
            if drawn:
                step(work, drawn)

    @retried
    def again(case_ids: Sequence[int]) -> None:
        with writing() as work:
            step(work, case_ids)

    try:
        together()
    except OUTAGE:
        raise
    except Exception:
        if not drawn:
            raise
        for case_id in drawn:
            if together_or_singly(again, [case_id]):
                set_aside(case_id)
    return bool(drawn)
