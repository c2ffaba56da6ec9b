"""The kinds of event that a case can have, so that a pattern that could match none is refused."""

from difflib import get_close_matches
from fnmatch import fnmatchcase

_BY_SUBJECT = {
    "appeal": "made",
    "certificate": "applied",
    "comment": "added",
    "condition": "matched",
    "dependency": "added changed",
    "disagreement": "detected",
    "disposition": "changed",
    "effect": "proposed held released attempted redeemed committed blocked expired failed unknown undone",
    "escalation": "requested",
    "evidence": "found",
    "goal": "created waiting queued claimed planned approved hinted submitted judged sent_back stuck retried "
    "taken_over lease_lapsed change_refused tool_asked tool_granted tools_ended accepted unaccepted abandoned",
    "human_decision": "recorded",
    "human_gate": "requested",
    "incident": "handled",
    "label": "added",
    "proposed_effect": "created",
    "quarantine": "requested lifted",
    "record": "submitted resubmitted asserted rejected dropped qualified disputed upheld retracted superseded merged "
    "absorbed split",
    "reopening": "proposed accepted declined",
    "review": "started completed failed",
    "review_case": "opened revised assigned escalated deferred resumed quarantined decided resolved cancelled reopened "
    "erased",
    "round": "closed",
    "signal": "detected",
    "subscription": "test",
    "withdrawal": "requested",
}
KINDS = tuple(f"{subject}.{verb}" for subject, verbs in _BY_SUBJECT.items() for verb in verbs.split())


def require_a_match(pattern: str) -> str:
    if not any(fnmatchcase(kind, pattern) for kind in KINDS):
        (nearest,) = get_close_matches(pattern, [*KINDS, *(f"{one}.*" for one in _BY_SUBJECT)], n=1, cutoff=0)
        raise ValueError(f"{pattern} matches no kind of event; the nearest is {nearest}")
    return pattern
