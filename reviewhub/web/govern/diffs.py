"""Two texts compared line by line, for govern/parts/diff.html."""

from dataclasses import dataclass
from difflib import SequenceMatcher

CONTEXT = 3


@dataclass(frozen=True)
class Line:
    change: str  # "added", "removed" or "same".
    number: int
    text: str


def hunks(before: str, after: str) -> list[list[Line]]:
    old, new = before.splitlines(), after.splitlines()
    found = []
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT):
        lines = []
        for tag, old_start, old_end, new_start, new_end in group:
            if tag != "equal":
                lines += [Line("removed", at + 1, old[at]) for at in range(old_start, old_end)]
            lines += [Line("same" if tag == "equal" else "added", at + 1, new[at]) for at in range(new_start, new_end)]
        found.append(lines)
    return found
