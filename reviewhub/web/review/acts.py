"""What people do to a case besides deciding it, as one table. `offered` only tidies the menu: the action decides."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cases.changing import add_evidence
from cases.dependencies import set_dependencies
from cases.incidents import handle_storm, is_storm
from cases.models import Case
from cases.people import appeals, triage
from cases.stewards import steward_of
from cases.visibility import View
from cases.vocabulary import ACTING, ENDED, PARKED, Status, WaitReason, Wake
from effects.retention import erase_case
from effects.reversing import undo_effect, withdraw_case
from policies.access import Access
from policies.records import changes_records
from policies.roles import Ability
from policies.signal import DependencyRequest, EvidenceItem
from policies.vocabulary import QuarantineScope
from reviewhub.casefile import CaseFile
from reviewhub.core.shapes import read_shape
from reviewhub.web.review import act_forms as forms
from reviewhub.web.review.decision_form import is_open_to_triage


@dataclass(frozen=True)
class Act:
    label: str
    explanation: str
    done: str
    form: type[forms.ActForm]
    offered: Callable[[CaseFile], object]
    run: Callable[[Access, str, dict[str, Any]], Case]
    is_grave: bool = False


def _can(file: CaseFile, ability: Ability) -> bool:
    return file.in_full and file.access.can(ability, file.case.domain_id)


def _is_sender(file: CaseFile) -> bool:
    return file.access.name in file.case.senders


def _can_come_back(file: CaseFile) -> bool:
    case = file.case
    if changes_records(file.case.effects):  # A record is disputed or resubmitted instead.
        return False
    return case.status == Status.RESOLVED and bool(case.signal_id) and not (case.erased_at or case.quarantine_id)


def _takes_evidence(file: CaseFile) -> bool:
    case = file.case
    is_over = case.status == Status.CANCELLED or case.erased_at or case.quarantine_id
    is_over = is_over or (case.status == Status.RESOLVED and changes_records(case.effects))
    is_over = is_over or bool(steward_of(file.work, case))
    return not is_over and not is_storm(case) and (_is_sender(file) or _can(file, Ability.DECIDE))


def _can_escalate(file: CaseFile) -> bool:
    with_people = file.case.status in (Status.WAITING_HUMAN, *PARKED)
    return is_open_to_triage(file) and (_can(file, Ability.TRIAGE) or (_is_sender(file) and not with_people))


def _can_resume(file: CaseFile) -> bool:
    case = file.case
    faulted = case.wait_reason in (WaitReason.SYSTEM_FAULT, WaitReason.NO_QUORUM) or file.findings.get("outage")
    stalled = case.status == Status.WAITING_HUMAN and faulted and not is_storm(case)
    return _triages(file) and bool((case.status in PARKED and case.wake_on != Wake.WORK) or stalled)


def _triages(file: CaseFile) -> bool:
    return _can(file, Ability.TRIAGE) and is_open_to_triage(file)


def _handles_storm(file: CaseFile) -> bool:
    return is_storm(file.case) and _triages(file)


def _can_withdraw(file: CaseFile) -> bool:
    case = file.case
    return case.submitter_id == file.access.user.pk and (is_open_to_triage(file) or case.status in ACTING)


def _add_evidence(access: Access, label: str, data: dict[str, Any]) -> Case:
    return add_evidence(access, label, read_shape(EvidenceItem, forms.filled(data)))


def _depend(access: Access, label: str, data: dict[str, Any]) -> Case:
    wanted = [read_shape(DependencyRequest, one) for one in data["depends_on"]]
    return set_dependencies(access, label, wanted, data["reason"])


ACTS = {
    "evidence": Act(
        "Add evidence",
        "On an open case this makes a new revision: the panel looks again, and approvals so far no longer count. "
        "On an ended case it proposes reopening.",
        "The evidence is in the case.",
        forms.EvidenceForm,
        _takes_evidence,
        _add_evidence,
    ),
    "assign": Act(
        "Assign",
        "It leaves everyone else's queue, unless it misses its deadline.",
        "The assignment is saved.",
        forms.AssignmentForm,
        _triages,
        lambda access, label, data: triage.assign_case(access, label, data["to"]),
    ),
    "escalate": Act(
        "Escalate",
        "It goes one step up, at a higher priority: from the panel to a reviewer, or from reviewers to an authority.",
        "The case is escalated.",
        forms.ReasonForm,
        _can_escalate,
        lambda access, label, data: triage.escalate_case(access, label, data["reason"]),
    ),
    "resume": Act(
        "Resume",
        "It stops waiting, and goes to the panel if that has work left, or otherwise to the queue.",
        "The case is resumed.",
        forms.ActForm,
        _can_resume,
        lambda access, label, data: triage.resume_case(access, label),
    ),
    "dependencies": Act(
        "Change dependencies",
        "Its effects wait until each of these cases is approved.",
        "The dependencies are saved.",
        forms.DependenciesForm,
        lambda file: _can(file, Ability.AUTHORISE) and file.case.status not in ENDED,
        _depend,
    ),
    "reopen": Act(
        "Answer the proposal to reopen",
        "Evidence arrived after this case had ended. If you reopen it, a person decides it afresh.",
        "Your answer is recorded.",
        forms.ReopeningForm,
        lambda file: _can(file, Ability.DECIDE) and _can_come_back(file) and file.case.reopen_proposed_at,
        lambda access, label, data: appeals.answer_reopening(
            access, label, data["reason"], accept=data["accept"] == "yes"
        ),
    ),
    "appeal": Act(
        "Appeal",
        "Someone other than its decider looks at it again. You can appeal a case once.",
        "The appeal is in the queue.",
        forms.ReasonForm,
        lambda file: _can_come_back(file) and (_is_sender(file) or _can(file, Ability.DECIDE)),
        lambda access, label, data: appeals.appeal_case(access, label, data["reason"]),
    ),
    "undo": Act(
        "Undo an effect",
        "You approve the action's undo, with the same target and parameters. If its risk needs more people, it waits.",
        "You approved the undo.",
        forms.UndoForm,
        lambda file: (
            _can(file, Ability.DECIDE) and _can_come_back(file) and not _is_sender(file) and forms.undoable(file)
        ),
        lambda access, label, data: undo_effect(access, label, data["key"], data["reason"]),
    ),
    "label": Act(
        "Record how it turned out",
        "This adds to the reviewers' record. It changes no decision.",
        "The outcome is recorded.",
        forms.LabelForm,
        lambda file: _can(file, Ability.DECIDE) and file.case.closed_at and not _is_sender(file),
        lambda access, label, data: triage.label_case(access, label, data["truth"], data["judgement"], data["note"]),
    ),
    "sample": Act(
        "Review a sample",
        "Some of the held cases, drawn at random, go to the panel. The rest stay held.",
        "The sample is on its way to the panel.",
        forms.SampleForm,
        _handles_storm,
        lambda access, label, data: handle_storm(access, label, "sample", "", data["size"]),
    ),
    "release": Act(
        "Release them all",
        "Every held case goes on to its own review, and this incident ends.",
        "The held cases are being released.",
        forms.ReasonForm,
        _handles_storm,
        lambda access, label, data: handle_storm(access, label, "release", data["reason"]),
    ),
    "dismiss": Act(
        "Dismiss them all",
        "Every held case is cancelled with no verdict and no effect, and this incident ends. They stay readable.",
        "The held cases are being dismissed.",
        forms.ReasonForm,
        _handles_storm,
        lambda access, label, data: handle_storm(access, label, "dismiss", data["reason"]),
        is_grave=True,
    ),
    "quarantine": Act(
        "Quarantine",
        "What is held reaches no model and no effect. Only authorities and auditors see it, until it is lifted.",
        "The case is quarantined.",
        forms.QuarantineForm,
        lambda file: _can(file, Ability.TRIAGE) and not file.case.quarantine_id,
        lambda access, label, data: triage.quarantine_case(
            access, label, QuarantineScope(data["scope"]), data["reason"]
        ),
        is_grave=True,
    ),
    "withdraw": Act(
        "Withdraw",
        "The case ends with no verdict, and nothing that you asked for runs.",
        "The case is withdrawn.",
        forms.WithdrawalForm,
        _can_withdraw,
        lambda access, label, data: withdraw_case(access, label, data["reason"]),
        is_grave=True,
    ),
    "erase": Act(
        "Erase the content",
        "Its statement, evidence, reviews, reasons and parameters go for good. Digests stay, so its trail verifies.",
        "The content is erased.",
        forms.ErasureForm,
        lambda file: _can(file, Ability.ADMINISTER) and file.case.status in ENDED and not file.case.erased_at,
        lambda access, label, data: erase_case(access, label, data["reason"]),
        is_grave=True,
    ),
}


def acts_offered(file: CaseFile) -> dict[str, Act]:
    return {name: act for name, act in ACTS.items() if file.view >= View.SENDER and act.offered(file)}
