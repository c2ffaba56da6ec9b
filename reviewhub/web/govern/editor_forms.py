"""The form of the YAML editor."""

from dataclasses import dataclass
from typing import Any

from django import forms

from reviewhub.configuration.reading import MOST_BYTES, Fault
from reviewhub.core.digests import digest
from reviewhub.web.govern.fields import CODE

SPARE_LINES = 60
MOST_NUMBERED = 5000
MOST_FAULTS = 20
DAYS = [(1, "the last day"), (7, "the last 7 days"), (30, "the last 30 days"), (90, "the last 90 days")]
USUAL_DAYS = 30


@dataclass(frozen=True)
class Marked:
    fault: Fault
    source: str


class EditorForm(forms.Form):
    text = forms.CharField(
        strip=False, required=False, max_length=MOST_BYTES, widget=forms.Textarea(CODE | {"wrap": "off"})
    )
    based_on = forms.CharField(required=False)
    note = forms.CharField(label="What changed, and why", required=False, max_length=500)
    take_over = forms.BooleanField(label="Take it over from the file that defines it", required=False)
    days = forms.TypedChoiceField(choices=DAYS, coerce=int, required=False, initial=USUAL_DAYS)
    signal = forms.CharField(
        label="Signal, as JSON", required=False, widget=forms.Textarea(CODE | {"rows": 7, "class": "mono"})
    )

    def __init__(self, data: Any, **initial: Any) -> None:
        super().__init__(data, initial=initial)
        self.faults: list[Fault] = []
        self.based_on_now = self["based_on"].value() or ""
        self.lines = (self["text"].value() or "").replace("\r\n", "\n").split("\n")
        self.fields["text"].widget.attrs["rows"] = len(self.lines) + 2

    def clean_text(self) -> str:
        return "\n".join(self.lines)

    def fingerprint(self) -> str:
        return digest(self.lines)

    def is_late_check(self) -> bool:
        """The check that follows typing can arrive after a button's fuller answer about the same text."""
        return self.data.get("do") == "check" and self.data.get("examined") == self.fingerprint()

    def marked(self) -> list[Marked]:
        faults = sorted(self.faults, key=lambda fault: fault.line)[:MOST_FAULTS]
        return [Marked(fault, "".join(self.lines[fault.line - 1 : fault.line])[:200]) for fault in faults]

    def gutter(self) -> list[Marked | None]:
        """Each line's fault, if it has one. It runs on past the end, for lines yet to be typed."""
        faulty = {marked.fault.line: marked for marked in self.marked()}
        return [faulty.get(line) for line in range(1, min(len(self.lines) + SPARE_LINES, MOST_NUMBERED))]
