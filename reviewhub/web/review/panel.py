"""The panel's work, arranged so that a person sees at once where reviewers differ and on what evidence."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from cases.calibration.reading import Calibrated
from cases.models import Call, Evidence
from cases.panel.ledger import Entry, Standing
from cases.panel.opinions import Opinion
from cases.vocabulary import IN_SESSION, Status
from reviewers.exchange import Verdict
from reviewers.registry import reviewer_of
from reviewhub.casefile import CaseFile

ARGUMENTS_A_SIDE = 2
UNCITED_SHOWN = 20


def _only_lets_it_pass(opinion: Opinion) -> bool:
    """A specialist answers a narrower question, so its support is no vote for the statement."""
    return not opinion.votes and opinion.side == Verdict.SUPPORT


@dataclass(frozen=True)
class Point:
    """An argument with the evidence that it cites."""

    entry: Entry
    evidence: list[Evidence]

    @property
    def side(self) -> Verdict | None:
        if self.entry.position == Verdict.QUALIFY:
            return Verdict.SUPPORT if self.entry.wordings[0].author.votes else Verdict.OPPOSE
        if self.entry.position == Verdict.SUPPORT and not any(w.author.votes for w in self.entry.wordings):
            return None
        return self.entry.position

    @property
    def weight(self) -> tuple[bool, ...]:
        entry = self.entry
        worded = any(wording.claim for wording in entry.wordings)
        primary = any(item.primary for item in self.evidence)
        return (
            entry.status != Standing.WITHDRAWN,
            entry.critical,
            worded,
            primary,
            not entry.replies,
            bool(self.evidence),
        )


@dataclass(frozen=True)
class Side:
    verdict: Verdict
    holders: list[Opinion]
    points: list[Point]
    more: int

    @property
    def votes(self) -> int:
        return sum(opinion.votes for opinion in self.holders)

    @property
    def objectors(self) -> int:
        return len(self.holders) - self.votes


@dataclass(frozen=True)
class Seat:
    reviewer: str
    role: str
    verdicts: list[str]  # One for each round.
    last: Opinion | None
    calibrated: Calibrated | None


@dataclass(frozen=True)
class Exhibit:
    item: Evidence
    cited_for: list[str]
    cited_against: list[str]
    is_flagged: bool


class PanelView:
    """Empty where the panel is hidden, because all of it comes from the file's calls."""

    def __init__(self, file: CaseFile) -> None:
        self.file = file
        self._evidence = {item.label: item for item in file.evidence}
        self.calls = [call for call in file.calls if call.revision == file.reviewed_revision and call.round]
        self.last = {opinion.seat: opinion for opinion in file.opinions}
        self.is_at_work = file.case.status in (Status.OPEN, *IN_SESSION)

    def _cited(self, labels: Iterable[str]) -> list[Evidence]:
        return [self._evidence[label] for label in labels if label in self._evidence]

    @cached_property
    def points(self) -> list[Point]:
        return [Point(entry, self._cited(entry.evidence_ids)) for entry in self.file.ledger]

    @cached_property
    def sides(self) -> list[Side]:
        sides = []
        for verdict in (Verdict.SUPPORT, Verdict.OPPOSE):
            points = sorted((p for p in self.points if p.side == verdict), key=lambda p: p.weight, reverse=True)
            holders = [one for one in self.last.values() if one.side == verdict and not _only_lets_it_pass(one)]
            if holders or points:
                sides.append(Side(verdict, holders, points[:ARGUMENTS_A_SIDE], len(points[ARGUMENTS_A_SIDE:])))
        return sides

    @property
    def is_divided(self) -> bool:
        return sum(bool(side.holders) for side in self.sides) == 2

    @property
    def has_more_to_show(self) -> bool:
        """Whether the digest leaves out an argument, or another reviewer's words for one."""
        shown = sum(len(side.points) for side in self.sides)
        return shown < sum(len(point.entry.latest_wordings()) for point in self.points)

    @property
    def objections(self) -> list[tuple[Opinion, list[Evidence]]]:
        return [(opinion, self._cited(opinion.cited)) for opinion in self.last.values() if opinion.is_critical]

    @property
    def abstainers(self) -> list[tuple[str, str]]:
        """Each with its reason, if it gave one."""
        return [
            (one.reviewer, next((said.claim for said in one.review.arguments if said.position == Verdict.ABSTAIN), ""))
            for one in self.last.values()
            if one.side is None
        ]

    @property
    def without_objection(self) -> list[str]:
        return [opinion.reviewer for opinion in self.last.values() if _only_lets_it_pass(opinion)]

    @property
    def changes_of_mind(self) -> list[tuple[Opinion, Opinion]]:
        blind = [opinion for opinion in self.file.opinions if opinion.round == 1]
        return [(first, last) for first in blind if (last := self.last[first.seat]).side != first.side]

    @cached_property
    def earlier_dissent(self) -> list[str]:
        """Who opposed an earlier revision. A new panel starts afresh, but a person should know."""
        earlier = [call for call in self.file.reviews if call.revision != self.file.reviewed_revision]
        return sorted({reviewer_of(call.version) for call in earlier if call.verdict == Verdict.OPPOSE})

    @cached_property
    def open_questions(self) -> list[str]:
        return list(dict.fromkeys(text for opinion in self.last.values() for text in opinion.review.unknowns))

    @cached_property
    def rounds(self) -> list[int]:
        return sorted({call.round for call in self.calls if call.seat >= 0})

    def _verdict(self, seat: int, round_number: int) -> str:
        tries = [call for call in self.calls if (call.seat, call.round) == (seat, round_number)]
        if not tries or tries[-1].state == Call.State.DROPPED:
            return "unasked"
        return "working" if tries[-1].is_open else tries[-1].verdict or "failed"

    @cached_property
    def seats(self) -> list[Seat]:
        calibrated = {call.seat: self.file.calibrated(call) for call in self.calls if call.is_review}
        return [
            Seat(
                reviewer_of(version),
                role,
                [self._verdict(seat, number) for number in self.rounds],
                self.last.get(seat),
                calibrated.get(seat),
            )
            for seat, (role, version) in enumerate(self.file.case.panel["seats"] if self.calls else ())
        ]

    @property
    def unproven(self) -> list[str]:
        """Those whose confidence is read by the cautious prior."""
        return [seat.reviewer for seat in self.seats if seat.calibrated and not seat.calibrated.calibration]

    @property
    def failures(self) -> list[tuple[str, Call]]:
        return [(reviewer_of(call.version) or call.version, call) for call in self.calls if call.failure]

    @cached_property
    def exhibits(self) -> list[Exhibit]:
        """Primary sources first, and within each kind, those that a reviewer cited."""
        flagged = {label for opinion in self.file.opinions for label in opinion.review.flagged_evidence}
        standing = [one for one in self.file.opinions if one.side == self.last[one.seat].side]
        citing = [(one, set(one.cited)) for one in standing if not _only_lets_it_pass(one)]

        def citers(label: str, side: Verdict) -> list[str]:
            return sorted({opinion.reviewer for opinion, cited in citing if opinion.side == side and label in cited})

        exhibits = [
            Exhibit(
                item,
                citers(label, Verdict.SUPPORT),
                citers(label, Verdict.OPPOSE),
                self.file.in_full and (item.flagged or label in flagged),
            )
            for label, item in self._evidence.items()
        ]
        return sorted(
            exhibits, key=lambda shown: (not shown.item.primary, not (shown.cited_for or shown.cited_against))
        )

    @cached_property
    def main_exhibits(self) -> list[Exhibit]:
        """Whatever the page links to or warns of, and the first of the rest."""
        cited = {label for opinion in self.file.opinions for label in opinion.cited}
        return [
            exhibit
            for place, exhibit in enumerate(self.exhibits)
            if place < UNCITED_SHOWN or exhibit.item.label in cited or exhibit.is_flagged
        ]

    @property
    def source_count(self) -> int:
        return len({item.source for item in self._evidence.values() if item.source})
