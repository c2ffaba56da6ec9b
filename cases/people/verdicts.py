"""Approving, editing and rejecting: the three decisions that can settle a case."""

from dataclasses import replace
from typing import Any

from cases import once
from cases.deciding import Grounds, decide
from cases.holds import covering
from cases.lifecycle import adjourn, raise_priority, revise, send_to_person
from cases.models import Case
from cases.people.acts import record_act, require_sent
from cases.people.request import DecisionRequest
from cases.rulings import is_forbidden, policy_has_moved, rule_and_log, rule_case
from cases.stewards import steward_of
from cases.vocabulary import ACTIVE, NOT_ON_THE_MERITS, Cause, Choice, Decider, Outcome, Status, StopReason, WaitReason
from cases.work import Work
from policies.access import Access
from policies.records import changes_records
from policies.roles import Ability
from policies.ruling import check_effects
from policies.signal import EffectRequest, require_within_size
from policies.vocabulary import Mode, Risk
from reviewers.models import Label
from reviewhub.core.errors import Conflict, Forbidden, Problem

RECORDED = "human_decision.recorded"


def bar_to_approving(access: Access, case: Case) -> Problem | None:
    """Pages ask this too, so as to say so before a person tries."""
    if access.name in case.senders:
        return Forbidden("You submitted this case, so someone else must approve it.", code="own_case")
    return bar_to_answering(access, case)


def bar_to_answering(access: Access, case: Case) -> Problem | None:
    if access.name in case.barred:
        part = "had a part in this record" if changes_records(case.effects) else "made the decision under appeal"
        return Forbidden(f"You {part}, so someone else must take it.", code="own_decision")
    terms = case.terms
    if terms.human_panel and len(case.answers) >= terms.people and not access.can(Ability.AUTHORISE, case.domain_id):
        return Forbidden("The human panel has answered, and an authority now decides.", code="authority_needed")
    return None


def _marks_of(case: Case, edited: dict[str, Any]) -> dict[str, str]:
    """An undo whose parameters are edited is still that undo."""
    alike = (old for old in case.effects if (old["action"], old["target"]) == (edited["action"], edited["target"]))
    return next(({"undoes": old["undoes"]} for old in alike if "undoes" in old), {})


def change_effects(
    work: Work, case: Case, access: Access, effects: list[EffectRequest], cause: Cause, **marks: str
) -> Problem | None:
    """Make a revision with other effects, under the case's policy and today's. A refusal is returned, to be logged."""
    require_sent(case)
    require_within_size([effect.__dict__ for effect in effects], "A case's effects")
    for policy in (case.policy, work.policy_today(case.domain_id)):
        check_effects(policy, effects)
    if covering(work, case.domain_id, subjects=[effect.target for effect in effects]):
        raise Conflict("One of those targets is quarantined.", code="quarantined")
    ruling = rule_and_log(work, case, access.name, effects)
    own = rule_case(work, case, effects, under=case.policy)[0] if policy_has_moved(work, case) else ruling
    if objecting := next((one for one in (ruling, own) if one.forbids), None):
        why = ", ".join(objecting.terms.reasons or objecting.terms.rules)
        return Conflict(f"Policy forbids these effects ({why}). Nothing was changed.", code="policy_forbids")
    before = case.terms.needing_a_person("EDITED")
    terms = before.and_also(ruling.terms).and_also(own.terms)
    if terms.authority > before.authority and terms.people < 2:
        terms = replace(terms, people=2)
    case.terms, case.effects = terms, [effect | (marks or _marks_of(case, effect)) for effect in ruling.effects]
    raise_priority(work, case, ruling.priority)
    revise(work, case, cause, access.name, review=False)
    if case.status == Status.RESOLVED:
        case.move(Status.WAITING_HUMAN)
    return None


def give_verdict(work: Work, case: Case, access: Access, request: DecisionRequest, **columns: Any) -> Problem | None:
    approves = request.decision != Choice.REJECT
    if request.effects is not None:
        if case.terms.as_sent:
            raise Conflict("Its sender cannot run edited effects. Approve or reject them.", code="not_editable")
        columns["detail"] = {"edited_revision": case.revision}
        if refusal := change_effects(work, case, access, request.effects, Cause.EDIT):
            return refusal
    if approves and (banned := [item["action"] for item in case.effects if is_forbidden(work, case, item["action"])]):
        raise Conflict(f"Policy forbids {banned[0]}, whoever approves it.", code="policy_forbids")
    if approves and (positions := once.repeated(work, case)) and not request.confirm_repeat:
        action = case.effects[positions[0]]["action"]
        detail = f"This {action} would repeat one that is already approved. Send confirm_repeat to run it again."
        raise Conflict(detail, code="repeat_unconfirmed", field="confirm_repeat", positions=positions)
    extras = {"qualifications": request.qualifications, "confirm_repeat": request.confirm_repeat}
    columns["detail"] = columns.get("detail", {}) | {key: value for key, value in extras.items() if value}
    act = record_act(work, case, access, request.decision, request.reason, event=RECORDED, **columns)
    answer = {"name": access.name, "approves": approves, "authority": act.as_authority}
    if request.qualifications:
        answer["qualifications"] = request.qualifications
    case.answers = [*(other for other in case.answers if other["name"] != access.name), answer]
    count_answers(work, case, request)
    return None


def _verdict_of(case: Case) -> bool | None:
    terms, answers = case.terms, case.answers
    approvals = [answer for answer in answers if answer["approves"]]
    enough = terms.met_by(len(approvals), sum(answer["authority"] for answer in approvals))
    if not terms.human_panel:
        return (enough or None) if answers[-1]["approves"] else False
    if len(answers) < terms.people:
        return None
    if len(answers) == terms.people:
        return True if enough else (None if approvals else False)
    # The panel was split or had no authority in it, and now one has answered. R4 still takes two approvals.
    return answers[-1]["approves"] and len(approvals) >= (2 if terms.risk == "R4" else 1)


def count_answers(work: Work, case: Case, request: DecisionRequest) -> None:
    verdict = _verdict_of(case)
    if verdict is None:
        case.claimed_by_id = case.claimed_until = None
        if case.status not in ACTIVE or case.panel.get("settled") == case.revision:
            adjourn(case)
            case.outcome = case.decided_by = ""
            reason = case.wait_reason if case.status == Status.WAITING_HUMAN else ""
            send_to_person(work, case, reason or WaitReason.HARD_GATE)
        return
    side = [answer for answer in case.answers if answer["approves"] == verdict]
    qualifications = [text for answer in side for text in answer.get("qualifications", ())]
    grounds = Grounds(
        Decider.PEOPLE,
        ", ".join(answer["name"] for answer in side),
        reason=request.reason,
        reason_codes=[request.reason_code] if request.reason_code else [],
        qualifications=qualifications,
        people=len(case.answers) if case.terms.human_panel else len(side),
        authorities=sum(answer["authority"] for answer in side),
    )
    _label(work, case, request, grounds, verdict)
    approval = Outcome.APPROVED_WITH_QUALIFICATION if qualifications else Outcome.APPROVED
    decide(work, case, approval if verdict else Outcome.REJECTED, grounds)


def _is_escalated(case: Case) -> bool:
    may_decide = case.policy.mode.rank < Mode.RECOMMEND.rank and case.risk <= Risk.R1 and not case.terms.people
    return may_decide and not case.drawn and case.stop_reason != StopReason.CONSENSUS_STABLE


def _label(work: Work, case: Case, request: DecisionRequest, grounds: Grounds, approved: bool) -> None:
    """A decision judges the blind reviews only if it is about the merits of the very revision that they saw."""
    votes = case.blind_votes if case.panel.get("revision") == case.revision else None
    if steward_of(work, case):  # Its seats answered narrower questions than the person did.
        return
    if votes and (approved or request.reason_code.upper() not in NOT_ON_THE_MERITS):
        work.add(
            Label(
                case_id=case.id,
                domain_id=case.domain_id,
                case_type=case.case_type,
                truth="support" if approved else "oppose",
                drawn=case.drawn,
                escalated=_is_escalated(case),
                votes=votes,
                author=grounds.by[:150],
                at=work.now,
                uncounted_since=work.now,
            )
        )
