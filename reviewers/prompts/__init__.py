"""The words that a language model is given. A reviewer gets a changed file once it has passed a trial with it."""

import json
from functools import cache
from importlib.resources import files

from policies.vocabulary import SeatRole
from reviewers.exchange import Brief
from reviewers.spec import ReviewerSpec

BYTES_PER_TOKEN = 2
TURN_FILES = ("case", "guidance", "later_round", "search", "work")
# Bookkeeping that costs tokens and tells a model nothing.
NOT_SHOWN = {"case_id", "revision", "role", "guidance", "can_search"}


@cache
def _text(name: str) -> str:
    return (files(__name__) / f"{name}.md").read_text(encoding="utf-8").strip()


def system_prompt(spec: ReviewerSpec, role: SeatRole) -> str:
    parts = [_text("panel"), _text(f"roles/{role}"), _text("reply")]
    if spec.instructions:
        parts.append(_text("instructions").format(instructions=spec.instructions))
    return "\n\n".join(parts)


def of_this_release(spec: ReviewerSpec) -> dict[str, str]:
    """The prompt of each of its roles, and the files that are added to one according to the brief."""
    return {role.value: system_prompt(spec, role) for role in spec.roles} | {name: _text(name) for name in TURN_FILES}


def messages(spec: ReviewerSpec, brief: Brief) -> list[dict[str, str]]:
    """Only an admin's words join the system message. All else is data in the user message."""

    def text(name: str) -> str:
        return spec.own_prompts.get(name) or _text(name)

    system = [spec.own_prompts.get(brief.role) or system_prompt(spec, brief.role)]
    if brief.work:
        system.append(text("work"))
    if brief.guidance:
        system.append(text("guidance").format(guidance=brief.guidance))
    if brief.arguments or brief.open_questions:
        system.append(text("later_round"))
    if brief.can_search:
        system.append(text("search"))
    return [
        {"role": "system", "content": "\n\n".join(system)},
        {"role": "user", "content": text("case").format(case=_as_data(brief))},
    ]


def tokens_at_most(conversation: list[dict[str, str]]) -> int:
    """Prose takes about four bytes a token. The margin covers ids, other scripts and the reply's schema."""
    return -(-sum(len(message["content"].encode()) for message in conversation) // BYTES_PER_TOKEN)


def _as_data(brief: Brief) -> str:
    """One line of JSON with no "<", so that no text can close the frame or spell a chat template's marker."""
    case = brief.model_dump(mode="json", exclude=NOT_SHOWN, exclude_defaults=True)
    line = json.dumps({**case, "evidence": case.get("evidence", [])}, ensure_ascii=False)
    for marker in ("<", "\x85", "\u2028", "\u2029"):
        line = line.replace(marker, f"\\u{ord(marker):04x}")
    return line.replace("INST]", "INST\\u005d")
