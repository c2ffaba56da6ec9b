"""What review did for a closed case: the debate, the evidence found, and what was corrected or stopped."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from cases.calibration.judged import sign_of
from cases.models import Case, Evidence, HumanDecision
from cases.vocabulary import APPROVING, Choice, Outcome
from policies.vocabulary import VOTING_ROLES

REFUSING = frozenset({Outcome.REJECTED, Outcome.POLICY_BLOCKED})
READ = ("revision", "evidence_count")


def _debate(panel: dict[str, Any], found: Sequence[tuple[int, int]]) -> dict[str, bool]:
    """`found` holds the revision and round of each item that the panel found."""
    if not (disagreement := panel.get("disagreement")):
        return {"differed_blind": False, "differed_finally": False, "forced": False}
    seats = [seat for seat in disagreement["positions"] if seat["blind"]]
    blind = [(seat["role"] in VOTING_ROLES, sign_of(seat["role"], seat["blind"])) for seat in seats]
    differed = panel["round"] == 1 or ((True, 1) in blind and any(sign < 0 for _, sign in blind))
    swayed = any(sign_of(seat["role"], seat["blind"]) != sign_of(seat["role"], seat["final"]) for seat in seats)
    informed = any(revision == panel["revision"] and number < panel["round"] for revision, number in found)
    return {
        "differed_blind": differed,
        "differed_finally": not disagreement["resolved"],
        "forced": disagreement["resolved"] and swayed and not informed,
    }


def worth_of(cases: Sequence[dict[str, Any]], outcomes: dict[int, set[str]]) -> dict[int, dict[str, Any]]:
    """`outcomes` are those of each case's decisions. Most cases are plain, and nothing more is read for them."""
    closed = [case for case in cases if case["closed_at"]]
    disputed = Case.objects.filter(
        id__in=[case["id"] for case in closed if case["agreement"]], panel__icontains='"disagreement":'
    )
    panels = dict(disputed.values_list("id", "panel"))
    found = defaultdict(list)
    evidence = Evidence.objects.filter(case_id__in=[c["id"] for c in closed if c["evidence_count"]], round__gt=0)
    for case_id, revision, number in evidence.values_list("case_id", "revision", "round"):
        found[case_id].append((revision, number))
    edits = HumanDecision.objects.filter(case_id__in=[c["id"] for c in closed if c["revision"] > 1], choice=Choice.EDIT)
    edited = set(edits.values_list("case_id", flat=True))
    refused = Case.objects.filter(id__in=[case["id"] for case in closed if case["outcome"] in REFUSING])
    asked_for_effects = set(refused.exclude(effects=[]).values_list("id", flat=True))

    def columns(case_id: int) -> dict[str, Any]:
        was_approved = bool(outcomes[case_id] & APPROVING)
        return _debate(panels.get(case_id, {}), found[case_id]) | {
            "found": len(found[case_id]),
            "informed": bool(found[case_id]),
            "corrected": case_id in edited or (was_approved and bool(outcomes[case_id] & REFUSING)),
            "stopped": case_id in asked_for_effects and not was_approved,
            "was_held": Outcome.QUARANTINED in outcomes[case_id],
        }

    return {case["id"]: columns(case["id"]) for case in closed}
