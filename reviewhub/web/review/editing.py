"""Editing effects field by field. A value keeps its type, and one that is not touched stays exactly as it was."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from policies.policy import Policy
from reviewhub.core import documents
from reviewhub.core.digests import digest
from reviewhub.core.errors import Invalid, Problem
from reviewhub.core.shapes import dotted
from reviewhub.web.review.parameters import Path, Proposal, leaves
from reviewhub.web.templatetags.text import as_json

# Past this an effect's parameters are edited as one JSON text, which keeps fifty effects within one form.
MOST_FIELDS = 15
ONE_LINE = 40
ABSENT: Any = object()


def _with_plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


@dataclass
class Box:
    name: str
    path: Path  # Within the effect.
    value: Any
    schema: dict[str, Any]
    typed: str | None = None
    error: str = ""

    @property
    def label(self) -> str:
        return dotted(self.path[1:] or self.path)

    @property
    def is_text(self) -> bool:
        if self.value is not ABSENT:
            return isinstance(self.value, str)
        return self.schema.get("type") == "string" or any(isinstance(one, str) for one in self.schema.get("enum", ()))

    def _as_text(self, value: Any) -> str:
        return _with_plain_newlines(value) if self.is_text and isinstance(value, str) else as_json(value)

    @property
    def before(self) -> str:
        return "" if self.value is ABSENT else self._as_text(self.value)

    @property
    def text(self) -> str:
        return self.before if self.typed is None else self.typed

    @property
    def is_long(self) -> bool:
        return len(self.before) > ONE_LINE or "\n" in self.before

    @property
    def options(self) -> list[str]:
        is_flag = isinstance(self.value, bool) or self.schema.get("type") == "boolean"
        allowed = self.schema.get("enum") or ([True, False] if is_flag else [])
        return list(dict.fromkeys([self.before, *map(self._as_text, allowed)])) if allowed else []

    def write_into(self, effect: Proposal) -> None:
        *parents, key = self.path
        for parent in parents:
            effect = effect[parent]
        if self.is_text:
            effect[key] = self.text
        elif not self.text.strip():
            effect.pop(key, None)
        else:
            try:
                effect[key] = documents.load(self.text)
            except Problem as problem:
                is_number = type(self.value) in (int, float) and problem.code == "invalid_json"
                self.error = "Write a number, such as 48.5." if is_number else problem.detail


@dataclass
class EditedEffect:
    effect: Proposal
    drop_name: str
    is_dropped: bool = False
    boxes: list[Box] = field(default_factory=list)

    @property
    def is_changed(self) -> bool:
        return any(box.typed is not None for box in self.boxes)


def _members(schema: Any) -> dict[str, dict[str, Any]]:
    members = schema.get("properties", {}) if isinstance(schema, dict) else {}
    return {name: member for name, member in members.items() if isinstance(member, dict)}


def _boxes(prefix: str, effect: Proposal, schema: dict[str, Any] | None) -> list[Box]:
    values = leaves(effect["params"]) | {(name,): ABSENT for name in _members(schema) if name not in effect["params"]}
    if not 0 < len(values) <= MOST_FIELDS:
        values = {(): effect["params"]}
    boxes = [Box(f"{prefix}-target", ("target",), effect["target"], {})]
    for path, value in values.items():
        member = schema or {}
        for step in path:
            member = _members(member).get(step, {})
        boxes.append(Box(f"{prefix}-{digest(list(path))[:8]}", ("params", *path), value, member))
    return boxes


def _blank() -> EditedEffect:
    effect: Proposal = {"action": "", "target": "", "params": {}}
    return EditedEffect(effect, "", boxes=[Box(f"added-{name}", (name,), value, {}) for name, value in effect.items()])


class Editor:
    """Names come from an effect's place, action and parameter, so what was typed carries over to a later revision."""

    def __init__(self, effects: Sequence[Proposal], policy: Policy, posted: Mapping[str, Any]) -> None:
        self.effects = []
        for position, effect in enumerate(effects):
            prefix = f"effect-{position}-{digest(effect['action'])[:6]}"
            boxes = _boxes(prefix, effect, policy.action(effect["action"]).params)
            self.effects.append(EditedEffect(effect, f"{prefix}-drop", f"{prefix}-drop" in posted, boxes))
        self.added, self.actions = _blank(), sorted(policy.actions)
        for box in self._boxes:
            if box.name in posted and (typed := _with_plain_newlines(posted[box.name])) != box.before:
                box.typed = typed

    @property
    def _boxes(self) -> list[Box]:
        return [box for edited in (*self.effects, self.added) for box in edited.boxes]

    @property
    def typed(self) -> dict[str, str]:
        """Only what the person changed."""
        dropped = {edited.drop_name: "on" for edited in self.effects if edited.is_dropped}
        return dropped | {box.name: box.typed for box in self._boxes if box.typed is not None}

    @property
    def is_adding(self) -> bool:
        return any(box.typed for box in self.added.boxes)

    @property
    def _kept(self) -> list[EditedEffect]:
        return [edited for edited in self.effects if not edited.is_dropped] + ([self.added] if self.is_adding else [])

    def result(self) -> list[Proposal]:
        if not (self.is_adding or any(edited.is_dropped or edited.is_changed for edited in self.effects)):
            raise Invalid("Nothing is changed yet. Change a field, or choose Approve.")
        if self.is_adding and not (action := self.added.boxes[0]).typed:
            action.error = "Name the action to add."
        results = []
        for edited in self._kept:
            effect = {name: deepcopy(edited.effect[name]) for name in ("action", "target", "params")}
            for box in edited.boxes:
                if box.typed is not None:
                    box.write_into(effect)
            results.append(effect)
        if any(box.error for edited in self._kept for box in edited.boxes):
            raise Invalid("A changed field cannot be read. Nothing was decided.")
        return results

    def place(self, problem: Problem) -> bool:
        """Shows a refusal of one parameter beside it, if it has a field."""
        for position, edited in enumerate(self._kept):
            for box in edited.boxes:
                if problem.facts.get("field") == (name := dotted(("effects", position, *box.path))):
                    box.error = problem.detail.removeprefix(f"{name}: ")
                    return True
        return False
