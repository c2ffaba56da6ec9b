"""What a result says it found must appear in what tools returned.

Only specifics are checked: links, addresses, identifiers, figures, quotations and reported names. It leans towards
letting a claim through, as the judges read it next.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, Protocol

import orjson

from cases.goals.figures import Figure, columns_in, derived_from, figures_in, values_of
from cases.goals.gaps import Gap

MOST_DEFECTS = 20
MOST_CLAIMS = 500
MOST_SEARCHES = 1000  # Each reads the whole record.
LINK = re.compile(r"https?://[^\s<>\"'`)\]，。]+|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+", re.ASCII)
TOKEN = re.compile(r"[a-z0-9]+(?:[-_.][a-z0-9]+)*")
IDENTIFIER = re.compile(
    r"[a-z]{2,}(?:[-_][a-z0-9]+)*[-_]\d{3,}|(?=.*\d.*\d.*\d)[a-z]+\d[a-z0-9]{4,}"
    r"|(?=.*[a-f])(?=.*\d)[a-f0-9-]{7,}|v?\d+(?:\.\d+){2,}"
)
STANDARD = re.compile(
    r"(?:iso|rfc|sha|aes|rsa|pep|utf|ecma|ieee|http|status|code|line|port)s?[-_ ]?\d+"
    r"|[\w/-]{1,80}\.[a-z]{1,5}:\d+"
)
MOMENT = re.compile(r"\b\d{1,2}:\d\d(?::\d\d)?")
QUOTATION = re.compile(r"\"([^\"\n]{12,300})\"|[“「]([^”」\n]{6,300})[”」]")
NAME = re.compile(r"(?<=[a-z,:] )[A-Z][a-z]+(?: [A-Z][a-z]+){1,3}")
REPORTS = re.compile(
    r"\b(?:found|says?|said|states?|reads|according to|returned|shows?|reports?)\b"
    r"|发现|显示|写道|根据"
)
# What the agent made, worked out or proposes is not something that it found.
OWN_WORK = re.compile(
    r"(?:\b(?:i|we)(?:'ve| have)?(?: also| then| now)? |^\W*)"
    r"(?:wrote|set|added|created|changed|made|chose|raised|lowered|increased|reduced|updated|implemented|fixed|renamed"
    r"|replaced|removed|saved|used|configured|generated|drafted)\b"
    r"|\b(?:calculat|comput|estimat|recommend|suggest|propos|assum)(?:e|es|ed|ing|s|ion)?\b|\b(?:for example|e\.g"
    r"|roughly|approximately|(?:could|did|can) ?n[o']t find|not found)\b|\d\W{0,3}[=≈]"
    r"|我(?:已|把|将|添加|创建|修改|设置)|计算|估计|建议|未找到"
)
CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|[\n。！？]")
FAILED_FETCH = re.compile(r"\b(?:40[0-9]|50[0-9]|not found|error|no results)\b")


class Call(Protocol):
    @property
    def input(self) -> Any: ...
    @property
    def output(self) -> Any: ...
    @property
    def error(self) -> object: ...


def _lines(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _lines(member, name)
    elif isinstance(value, list) and value:
        for member in value:
            yield from _lines(member, key)
    elif value is not None:
        yield f"{key}: {value}" if key else str(value)


def _text(value: Any) -> str:
    """JSON is read as its values, as its escapes would hide them."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        with suppress(orjson.JSONDecodeError, RecursionError):
            return _text(orjson.loads(value))
    return unicodedata.normalize("NFKC", "\n".join(_lines(value)))


def _squeezed(text: str) -> str:
    return " ".join(re.sub("[‘’]", "'", text).lower().split())


class Record:
    """What the tools told the agent that it had not told them first."""

    def __init__(self, calls: Sequence[Call], given: str) -> None:
        self.given = _squeezed(_text(given))
        self.exchanges: list[tuple[str, str]] = []
        self._searches = count()
        self.fetched: list[str] = []
        told: set[float] = set()
        values = values_of(figures_in(self.given))
        columns = []
        for call in calls:
            sent, back = _text(call.input).lower(), _text([call.output, call.error or None]).lower()
            self.exchanges.append((_squeezed(sent), _squeezed(back)))
            if back.strip() and not call.error and not FAILED_FETCH.search(back[:80]):
                self.fetched += re.findall(
                    r"(?:^(?:url: |uri: |link: |href: )?|\b(?:curl|wget) .{0,80}?)(http\S+)", sent, re.M
                )
            told |= values_of(figures_in(sent))
            figures = list(figures_in(back))
            values |= values_of(figures) - told
            columns += columns_in(back, (figure for figure in figures if figure.value in values))
        self.values = sorted(values)
        self.derived = sorted(derived_from(columns))

    def holds(self, text: str) -> bool:
        if next(self._searches) >= MOST_SEARCHES or text in self.given:
            return True
        for sent, back in self.exchanges:
            if text in sent:
                return False
            if text in back:
                return True
        return False


def _unfounded_words(sentence: str, record: Record) -> tuple[list[str], str]:
    """Also returns the sentence in lower case without them, so that their digits are not taken for figures."""
    rest, missing = sentence.lower(), []
    for link in LINK.findall(sentence):
        bare = re.sub(r"^https?://(?:www\.)?|#.*", "", link.lower()).rstrip(".,;:!?/")
        if not (record.holds(bare) or any(bare in address for address in record.fetched)):
            missing.append(link.rstrip(".,;:!?"))
    rest = MOMENT.sub(" ", STANDARD.sub(" ", LINK.sub(" ", rest)))
    named = {token for token in TOKEN.findall(rest) if len(token) < 100 and IDENTIFIER.fullmatch(token)}
    missing += [token for token in sorted(named) if not record.holds(token.removeprefix("v"))]
    rest = TOKEN.sub(lambda token: " " if token[0] in named else token[0], rest)
    if REPORTS.search(rest):
        quotes = ("".join(found).strip(" .,。") for found in QUOTATION.findall(sentence))
        parts = (part for quote in quotes for part in re.split(r" ?\.\.\. ?", quote))
        missing += [part for part in parts if not record.holds(_squeezed(part))]
        missing += [name for name in NAME.findall(sentence) if not any(map(record.holds, name.lower().split()))]
    return missing, rest


def ungrounded(result: str, calls: Sequence[Call], given: str) -> list[Gap]:
    """`given` is what the agent was told: its goal, people's notes and today's date."""
    record, missing = Record(calls, given), []
    figures: list[Figure] = []
    sentences = [one for one in SENTENCE_END.split(CODE.sub("\n", _text(result))) if not OWN_WORK.search(one.lower())]
    for sentence in sentences[:MOST_CLAIMS]:
        words, rest = _unfounded_words(sentence[:2000], record)
        missing += words
        figures += figures_in(rest)
    known = [figure for figure in figures if figure.is_among(record.values)]
    kinds = (known, [one for one in known if one.is_specific], [one for one in known if one.is_money])
    worked_out = sorted(derived_from([one.value for one in kind] for kind in kinds))
    missing += [
        figure.text
        for figure in figures
        if figure.is_specific and not any(map(figure.is_among, (record.values, record.derived, worked_out)))
    ]
    advice = "but no tool returned it. Your own inputs do not count. Find it, show how you worked it out, or remove it."
    return [
        Gap(f"The result states `{claim}`, {advice}", (), (claim.lower(),), "grounding")
        for claim in list(dict.fromkeys(missing))[:MOST_DEFECTS]
    ]
