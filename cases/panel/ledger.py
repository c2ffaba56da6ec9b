"""The argument ledger. An argument is a position, a type and the evidence cited; its wording makes nothing new."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from cases.panel.opinions import Opinion, in_order
from policies.vocabulary import DisagreementType, Sensitivity
from reviewers.exchange import Argument, Verdict


class Standing(StrEnum):
    ACTIVE = "active"
    ANSWERED = "answered"
    WITHDRAWN = "withdrawn"
    UNRESOLVED = "unresolved"


@dataclass(frozen=True)
class Wording:
    author: Opinion
    claim: str


@dataclass
class Entry:
    id: str
    position: Verdict
    type: DisagreementType
    evidence_ids: tuple[str, ...]
    first_round: int
    wordings: list[Wording] = field(default_factory=list)
    replies: list[Wording] = field(default_factory=list)
    status: Standing = Standing.ACTIVE

    @property
    def critical(self) -> bool:
        return any(wording.author.is_critical for wording in self.wordings)

    @property
    def authors(self) -> list[str]:
        return list(dict.fromkeys(wording.author.reviewer for wording in self.wordings))

    def latest_wordings(self) -> list[Wording]:
        """What each author last said, without repeats."""
        last_round = {wording.author.seat: wording.author.round for wording in self.wordings if wording.claim}
        latest = [w for w in self.wordings if w.claim and w.author.round == last_round[w.author.seat]]
        return list({wording.claim: wording for wording in latest}.values()) or self.wordings[-1:]


def _arguments_of(opinion: Opinion) -> list[Argument]:
    review = opinion.review
    objects = any(argument.position in (Verdict.OPPOSE, Verdict.QUALIFY) for argument in review.arguments)
    if opinion.side is None or (objects if opinion.side == Verdict.OPPOSE else review.arguments):
        return review.arguments
    # A bare verdict is still a position, and dissent must not vanish for want of words.
    return [*review.arguments, Argument(position=review.verdict, claim="", evidence_ids=review.evidence_used)]


def build_ledger(opinions: Iterable[Opinion], *, unsettled_end: bool = False) -> list[Entry]:
    """`unsettled_end` says that the review has stopped without agreement, so what still stands is unresolved."""
    entries: dict[tuple[str, str, frozenset[str]], Entry] = {}
    by_id: dict[str, Entry] = {}
    last: dict[int, Opinion] = {}
    for opinion in in_order(opinions):
        last[opinion.seat] = opinion
        for argument in _arguments_of(opinion):
            key = (argument.position, argument.type, frozenset(argument.evidence_ids))
            if key not in entries:
                cited = tuple(dict.fromkeys(argument.evidence_ids))
                entry = Entry(f"A{len(entries) + 1}", argument.position, argument.type, cited, opinion.round)
                entries[key] = by_id[entry.id] = entry
            wording = Wording(opinion, argument.claim)
            entries[key].wordings.append(wording)
            for name in argument.answers:
                answered = by_id.get(name.strip().upper())
                if answered and answered.first_round < opinion.round and answered.position != argument.position:
                    answered.replies.append(wording)
    for entry in entries.values():
        # An author withdraws an argument by leaving the side that they made it from.
        if all(last[wording.author.seat].side != wording.author.side for wording in entry.wordings):
            entry.status = Standing.WITHDRAWN
        elif entry.replies:
            entry.status = Standing.ANSWERED
        elif unsettled_end:
            entry.status = Standing.UNRESOLVED
    return list(entries.values())


def novel_in(ledger: Sequence[Entry], round_number: int) -> list[Entry]:
    return [entry for entry in ledger if entry.first_round == round_number]


def digest_for(ledger: Sequence[Entry], leaning: Verdict | None, cleared: Sensitivity) -> list[tuple[Entry, Wording]]:
    """All dissent and the one best majority argument, less whatever may quote evidence that the reader may not see."""
    passed = [
        (entry, wording)
        for entry in ledger
        if entry.status != Standing.WITHDRAWN
        for wording in entry.latest_wordings()
        if wording.author.saw.rank <= cleared.rank
    ]
    majority = [(entry, wording) for entry, wording in passed if entry.position == leaning]
    best = max(majority, key=lambda pair: (bool(pair[1].claim), len(pair[0].evidence_ids)), default=None)
    return [pair for pair in passed if pair[0].position != leaning] + ([best] if best else [])
