"""What keeps work from being accepted, and when a loop that keeps finding it should end."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from cases.goals.vocabulary import Stage, Stop

CRITERION = re.compile(r"(?<![A-Za-z0-9])(?:C|criteri(?:on|a) #?|标准 ?)(\d{1,2})(?![A-Za-z0-9])", re.IGNORECASE)
PLACE = re.compile(r"(?<![\w./-])([\w./-]{1,200}\.[A-Za-z]\w{0,9})(?::|,? line )(\d+)", re.ASCII)
PLACE_IN_WORDS = re.compile(r"line (\d+) (?:of|in) ([\w./-]{1,200}\.[A-Za-z]\w{0,9})", re.ASCII | re.IGNORECASE)
QUOTED = re.compile(r"`([^`\n]{1,80})`|\"([^\"\n]{1,80})\"|[“「‘]([^”」’\n]{1,80})[”」’]|(?<!\w)'([^'\n]{1,80})'(?!\w)")


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass(frozen=True)
class Gap:
    text: str
    criteria: tuple[str, ...] = ()
    anchors: tuple[str, ...] = ()  # Places and names, which outlast a rewording.
    judged_on: str = ""

    @classmethod
    def read(cls, document: Mapping[str, Any]) -> Self:
        return cls(document["text"], tuple(document["criteria"]), tuple(document["anchors"]), document["judged_on"])

    @classmethod
    def in_words(cls, text: str, criteria: Mapping[str, str], codes: Iterable[str] = (), judged_on: str = "") -> Self:
        """`codes` are the review's, and count only where the words name no criterion."""
        plain = _plain(text)
        named = {f"C{int(number)}" for number in CRITERION.findall(text)} & criteria.keys()
        wordings = {key: _plain(wording).rstrip(".") for key, wording in criteria.items()}
        named |= {key for key, wording in wordings.items() if len(wording) > 11 and wording in plain}
        named = named or {f"C{int(number)}" for number in CRITERION.findall(" ".join(codes))} & criteria.keys()
        bare = re.sub("[`\"']", "", text)
        places = [*PLACE.findall(bare), *((path, line) for line, path in PLACE_IN_WORDS.findall(bare))]
        anchors = {f"{path.rpartition('/')[2].casefold()}:{int(line[:9])}" for path, line in places}
        names = {_plain("".join(found)).removesuffix("()") for found in QUOTED.findall(text)}
        anchors |= {name for name in names if name.rstrip(".") not in wordings.values() and not PLACE.search(name)}
        return cls(text, tuple(sorted(named)), tuple(sorted(anchors)), judged_on)

    def is_same_as(self, other: "Gap") -> bool:
        shared = not set(self.criteria).isdisjoint(other.criteria)
        if self.criteria and other.criteria and not shared:
            return False
        if self.anchors and other.anchors:
            return not set(self.anchors).isdisjoint(other.anchors)
        return shared or _plain(self.text) == _plain(other.text)


@dataclass(frozen=True)
class Judged:
    """One round's result."""

    round: int
    stage: Stage
    gaps: Sequence[Gap]


def stop_after(rounds: Sequence[Judged], last_round: int, deadline: datetime, now: datetime) -> Stop | None:
    """`rounds` are the failed ones since a person last started the loop."""
    *earlier, latest = rounds
    before = earlier[-1].gaps if earlier and earlier[-1].round == latest.round - 1 else ()
    if any(gap.is_same_as(old) for gap in latest.gaps for old in before):
        return Stop.SAME_GAP
    if latest.round >= last_round:
        return Stop.ROUNDS
    return Stop.TIME if now >= deadline else None


def best_of(rounds: Sequence[Judged]) -> int | None:
    """The round that got furthest, then with the fewest gaps, then the latest."""
    order = list(Stage)
    ranked = [(not one.gaps, order.index(one.stage), -len(one.gaps), one.round) for one in rounds]
    return max(ranked)[-1] if ranked else None
