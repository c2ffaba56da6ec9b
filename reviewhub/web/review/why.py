"""Why a case needs a person, in plain words. It reads the case's own row alone, so a list can ask for every case."""

from cases.goals.loop import WHY
from cases.incidents import is_storm
from cases.misconduct import SANCTION_APPEAL
from cases.vocabulary import WaitReason
from policies.vocabulary import CaseType, Risk
from reviewhub.casefile import CaseFile
from reviewhub.web.words import words

HIDDEN = "Your own view first: the panel shows once you answer"
APPEALS = (CaseType.HUMAN_APPEAL, SANCTION_APPEAL)
# The gates say more than these do.
VAGUE = ("gate", "unsettled")


def _gates(file: CaseFile) -> list[str]:
    terms = file.case.terms
    gates = [words(code, "reason") for code in APPEALS if code in terms.reasons]
    if terms.risk == Risk.R4:
        gates.append("Irreversible: needs two people")
    elif terms.people > 1:
        gates.append(f"Needs {terms.people} people" + (", each answering alone" if terms.human_panel else ""))
    elif terms.authority:
        gates.append("Needs an authority")
    gates += [words(hazard, "hazard") for hazard in terms.hazards if (hazard, terms.risk) != ("irreversible", "R4")]
    gates += [words(code, "reason") for code in terms.reasons]
    if terms.risk == Risk.R3 and not terms.hazards:
        gates.append("Sensitive or hard to reverse")
    return gates


def _dispute(file: CaseFile) -> list[str]:
    disagreement = file.findings.get("disagreement")
    if not disagreement or disagreement["resolved"]:
        return []
    topics = [topic for kind in disagreement["types"] if (topic := words(kind, "disagreement"))]
    return ["Reviewers disagree" + (f" about {' and '.join(topics[:2])}" if topics else "")]


def reasons_for_a_person(file: CaseFile) -> list[str]:
    """The main one first."""
    case, findings = file.case, file.findings
    if not file.in_full:
        return []
    if is_storm(case):
        return ["One source raised a storm of cases"]
    gates = _gates(file) if case.terms.people else []
    if (code := case.panel.get("why", "")).startswith(WHY):
        return [words(code.removeprefix(WHY), "goal_reason"), *gates]
    if file.panel_hidden:
        return [HIDDEN, *gates]
    why = findings.get("why")
    barred = [words(why, "why")] if why and why not in VAGUE else []
    stated = [words(case.wait_reason, "wait_reason")] if case.wait_reason else []
    leading: dict[str, list[str]] = {
        WaitReason.HARD_GATE: gates,
        WaitReason.DISAGREEMENT: _dispute(file),
        WaitReason.MODE: barred,
        WaitReason.NO_QUORUM: barred,
        WaitReason.BUDGET: [f"The review ran out of {words(findings.get('limit', 'max_rounds'), 'limit')}"],
    }
    return list(dict.fromkeys([*(leading.get(case.wait_reason) or stated), *gates, *_dispute(file), *barred]))
