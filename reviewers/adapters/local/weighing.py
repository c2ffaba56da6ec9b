"""From the scores of passages to a review."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import shorten

from policies.vocabulary import DisagreementType, SeatRole
from reviewers.exchange import Argument, Brief, Review, ShownEvidence, Verdict

# A passage takes a side when the model finds that side likelier than not. A verdict needs the same lead over its rival.
DECISIVE = 0.5
# Entailment models are overconfident outside their training data, so even a perfect score is not passed on as one.
HIGHEST_CONFIDENCE = 0.9
ARGUMENTS_A_SIDE = 3
EXCERPT_CHARS = 240
TELLING_WORD = re.compile(r"\w{4,}|\d+")


@dataclass(frozen=True, slots=True)
class Score:
    item: ShownEvidence
    passage: str
    entails: float
    contradicts: float

    def towards(self, side: Verdict) -> float:
        return self.entails if side == Verdict.SUPPORT else self.contradicts


def weigh(brief: Brief, scores: Sequence[Score]) -> Review:
    """The best passage of each side is compared, so neither repetition nor irrelevant text moves the verdict."""
    if brief.role == SeatRole.RESOLVER:
        return _abstain("CANNOT_COMPARE", "This model reads one item at a time, so it cannot tell if two are the same.")
    if not scores:
        return _abstain("NOTHING_TO_COMPARE", "There is no statement, or no evidence text to compare it with.")
    pro, con = (max(score.towards(side) for score in scores) for side in (Verdict.SUPPORT, Verdict.OPPOSE))
    arguments = [one for side in (Verdict.SUPPORT, Verdict.OPPOSE) for one in _arguments(brief.statement, scores, side)]
    lead = abs(pro - con)
    if lead < DECISIVE:
        best = f"The best scores are {pro:.0%} for the statement and {con:.0%} against."
        if min(pro, con) > DECISIVE:
            return _abstain("EVIDENCE_DIVIDED", f"The evidence points both ways. {best}", arguments)
        return _abstain("EVIDENCE_INCONCLUSIVE", f"No passage settles the statement. {best}", arguments)
    return Review(
        verdict=Verdict.SUPPORT if pro > con else Verdict.OPPOSE,
        confidence=round(0.5 + (HIGHEST_CONFIDENCE - 0.5) * lead, 3),
        reason_codes=["EVIDENCE_ENTAILS" if pro > con else "EVIDENCE_CONTRADICTS"],
        arguments=arguments,
        evidence_used=_cited(arguments),
        unknowns=["Do the effects follow from the statement? This model does not read them."] if brief.effects else [],
    )


def _arguments(statement: str, scores: Sequence[Score], side: Verdict) -> list[Argument]:
    best_of_item: dict[str, Score] = {}
    for score in sorted(scores, key=lambda score: -score.towards(side)):
        if score.towards(side) >= DECISIVE:
            best_of_item.setdefault(score.item.id, score)
    return [_argument(statement, score, side) for score in list(best_of_item.values())[:ARGUMENTS_A_SIDE]]


def _excerpt(statement: str, passage: str) -> str:
    """The part that shares most words with the statement, as a long passage often begins with something else."""
    text, sought = " ".join(passage.split()), set(TELLING_WORD.findall(statement.casefold()))
    if len(text) <= EXCERPT_CHARS:
        return text

    def merit(start: int) -> tuple[int, bool, int]:
        shared = len(sought.intersection(TELLING_WORD.findall(text[start : start + EXCERPT_CHARS].casefold())))
        opens_sentence = start == 0 or text[start - 2] in ".?!"
        # The latest of equals leads with the shared words.
        return shared, opens_sentence, start if shared else -start

    best = max((word.start() for word in re.finditer(r"\S+", text)), key=merit)
    return ("…" if best else "") + shorten(text[best:], EXCERPT_CHARS, placeholder="…")


def _argument(statement: str, score: Score, side: Verdict) -> Argument:
    verb = "supports" if side == Verdict.SUPPORT else "contradicts"
    origin = f" from {score.item.source}" if score.item.source else ""
    excerpt = _excerpt(statement, score.passage)
    claim = f"A passage{origin} {verb} the statement (model score {score.towards(side):.0%}): “{excerpt}”"
    return Argument(position=side, claim=claim, evidence_ids=[score.item.id], type=DisagreementType.FACTUAL)


def _cited(arguments: Sequence[Argument]) -> list[str]:
    return list(dict.fromkeys(cited for argument in arguments for cited in argument.evidence_ids))


def _abstain(code: str, reason: str, arguments: Sequence[Argument] = ()) -> Review:
    why = Argument(position=Verdict.ABSTAIN, claim=reason, type=DisagreementType.EVIDENTIAL)
    return Review(
        verdict=Verdict.ABSTAIN,
        confidence=0.5,
        reason_codes=[code],
        arguments=[why, *arguments],
        evidence_used=_cited(arguments),
    )
