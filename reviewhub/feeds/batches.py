"""A bad item of a batch loses no other."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from cases.intake.arrival import Receipt
from reviewhub.core.errors import Problem

Signal = dict[str, Any]
Answer = Receipt | Problem


def each_or_its_problem(read: Callable[[Any], Signal], items: Iterable[Any]) -> list[Signal | Problem]:
    entries: list[Signal | Problem] = []
    for item in items:
        try:
            entries.append(read(item))
        except Problem as problem:
            entries.append(problem)
    return entries


def answered(entries: Sequence[Signal | Problem], receive: Callable[[list[Signal]], Iterable[Answer]]) -> list[Answer]:
    received = iter(receive([entry for entry in entries if not isinstance(entry, Problem)]))
    return [entry if isinstance(entry, Problem) else next(received) for entry in entries]
