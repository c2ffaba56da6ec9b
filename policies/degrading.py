"""When a domain stops acting alone."""

from collections.abc import Mapping

from policies.pack import Degrade

WORDING = {
    "corrections": "People overturned {share} of the last {total} unanimous panels",
    "drift": "Today's reviewers and policy differ on {share} of {total} recomputed cases",
    "disagreement": "Reviewers disagreed on {share} of the last {total} cases",
    "missing_provenance": "{share} of the last {total} cases came with no evidence",
    "source_anomaly": "{share} of the last {total} cases came from a suspect source",
}


def reason_to_degrade(limits: Degrade, counts: Mapping[str, tuple[int, int]]) -> tuple[str, str] | None:
    """`counts` holds, for each trigger, how many cases showed it and how many were looked at.

    Returns the first trigger that is over its rate, and a sentence that says so.
    """
    for trigger, (shown, total) in counts.items():
        limit = getattr(limits, trigger)
        if limit is not None and total >= limits.min_cases and shown / total > limit:
            finding = WORDING[trigger].format(share=f"{shown / total:.0%}", total=total)
            return trigger, f"{finding}, above {limit:.0%}."
    return None
