"""An effect's parameters as a flat list, which is how they are shown, compared and edited."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from reviewhub.core import documents
from reviewhub.core.errors import Problem
from reviewhub.core.shapes import dotted
from reviewhub.web.templatetags.text import as_json

Path = tuple[str, ...]
Proposal = dict[str, Any]


def leaves(params: dict[str, Any], within: Path = ()) -> dict[Path, Any]:
    found: dict[Path, Any] = {}
    for key, value in params.items():
        found |= leaves(value, (*within, key)) if value and isinstance(value, dict) else {(*within, key): value}
    return found


def written(value: Any) -> str:
    """Text goes without quotes, unless it could then be taken for a number or for nothing."""
    if isinstance(value, str) and value and value == value.strip():
        try:
            documents.parse(value)
        except Problem:
            return value
    return as_json(value)


def rows_of(effect: Proposal) -> list[tuple[str, str]]:
    return [(dotted(path), written(value)) for path, value in leaves(effect["params"]).items()]


@dataclass(frozen=True)
class Change:
    action: str
    name: str
    before: str | None
    after: str | None


def _values(effect: Proposal) -> dict[Path, str]:
    return {(): effect["target"]} | {path: written(value) for path, value in leaves(effect["params"]).items()}


def _heading(effect: Proposal | None) -> str | None:
    return f"{effect['action']} {effect['target']}".strip() if effect else None


def changes_between(before: Sequence[Proposal], after: Sequence[Proposal]) -> list[Change]:
    changes = []
    for old, new in zip_longest([e for e in before if e not in after], [e for e in after if e not in before]):
        if not old or not new or old["action"] != new["action"]:
            changes.append(Change("", "effect", _heading(old), _heading(new)))
            continue
        was, now = _values(old), _values(new)
        changes += [
            Change(new["action"], dotted(path) or "target", was.get(path), now.get(path))
            for path in was | now
            if was.get(path) != now.get(path)
        ]
    return changes
