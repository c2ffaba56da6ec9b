"""The one table by which a case's status moves."""

from cases.vocabulary import ACTIVE, IN_SESSION, PARKED, Status

_INTERRUPTED = {Status.QUARANTINED, Status.CANCELLED}
_BACK = {Status.OPEN, Status.WAITING_HUMAN}
_ONWARD = _BACK | PARKED | _INTERRUPTED | {Status.DECIDED}

NEXT: dict[str, set[Status]] = {
    **dict.fromkeys(ACTIVE | PARKED, _ONWARD),
    **dict.fromkeys(IN_SESSION | {Status.OPEN}, _ONWARD | IN_SESSION),
    Status.QUARANTINED: {Status.OPEN, Status.CANCELLED, Status.RESOLVED},
    Status.DECIDED: {Status.EFFECT_PENDING, Status.RESOLVED} | _BACK | _INTERRUPTED,
    Status.EFFECT_PENDING: {Status.RESOLVED} | _BACK | _INTERRUPTED,
    Status.RESOLVED: _BACK | {Status.QUARANTINED},
    Status.CANCELLED: {Status.QUARANTINED},
}


class IllegalMove(Exception):
    pass


def moved(before: str, after: Status) -> Status:
    if after != before and after not in NEXT[before]:
        raise IllegalMove(f"A case cannot go from {before} to {after}.")
    return after
