"""A machine step over whatever cases are ready, in which one bad case holds up no other."""

from collections.abc import Callable, Sequence

from cases.work import Work, writing
from reviewhub.core.races import OUTAGE, retried, together_or_singly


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
