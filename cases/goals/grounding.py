"""What a result says it found must appear in what tools returned.

Only specifics are checked: links, addresses, identifiers, figures, quotations and reported names. It leans towards
letting a claim through, as the judges read it next.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any, Protocol

import orjson

from cases.goals.figures import UNITS, Figure, columns_in, derived_from, figures_in, otherwise_written, values_of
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
# Numbers that name a standard, a place in a text or a well-known thing.
STANDARD = re.compile(
    r"(?:iso|rfc|sha|aes|rsa|pep|utf|ecma|ieee|http|status|code|line|port)s?[-_ ]?\d+(?: ?(?:-|–|to|and) ?\d+)?"
    r"|[\w/-]{1,80}\.[a-z]{1,5}:\d+|第[\d到至-]{1,12}[行页节章]|(?:端口|状态码)\D{0,2}\d+|^#+ \d+(?:\.\d+)+"
    r"|\b(?:python|node|java|php|ruby|go|django|ubuntu|tls|section|step|table|figure) ?\d+(?:\.\d+)+"
    r"|(?:https?://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)[!-~]*|\btest_\w+",
    re.ASCII,
)
ANSWERS = re.compile(r"\b(?:returns|responds|answers|gives|gets|raises)\b|返回")
STATUS = re.compile(r"(?<![\d.,$])(?:20[0-6]|30[1-8]|4[0-2]\d|50[0-4])(?![.,]?\d)")
MOMENT = re.compile(r"(?<!\d)\d{1,2}:\d\d(?::\d\d)?")
QUOTATION = re.compile(
    r"(?:\b(?:says?|said|states?|stated|reads|wrote|writes|returned|found|shows?|reports?)(?: that)?"
    r"|表示|写道|显示|指出|[说称])[:, ]{0,3}(?:\"([^\"\n]{12,300})\"|[“「]([^”」\n]{6,300})[”」])"
)
NAME = re.compile(r"(?:\b(?:is|was|are|were|by|named|called|found|according to) |: )([A-Z][a-z]+(?: [A-Z][a-z]+){1,3})")
REPORTS = re.compile(r"\b(?:found|says?|said|states?|reads|according to|returned|shows?|reports?)\b")
CHINESE = re.compile("[一-鿿]")
# What the agent made, worked out or proposes is not something that it found.
MADE = (
    "wrote|written|set|added|created|changed|made|chose|raised|lowered|increased|reduced|updated|implemented|fixed"
    "|renamed|replaced|removed|saved|used|configured|generated|drafted|sent|emailed|booked|scheduled|upgraded|bumped"
    "|pinned|installed|moved|capped|limited"
)
OWN_WORK = re.compile(
    rf"(?:\b(?:i|we)(?:'ve| have)?(?: also| then| now)? |^\W*)(?:{MADE})\b"
    r"|\b(?:is|are|was|were|been) (?:set|changed|configured|sent|emailed|capped|limited) (?:to|at)\b"
    r"|\b(?:calculat|comput|estimat|recommend|suggest|propos|assum)(?:e|es|ed|ing|s|ion)?\b|\b(?:for example|e\.g"
    r"|should|would|if|next steps?|(?:could|did|can) ?n[o']t find|not found)\b|\d\W{0,3}[=≈]"
    r"|^\w*(?:confidence|score|rating|priority|probability|weight)\w*: (?:0\.\d+|1\.0)$"
    r"|我(?:已|把|将|添加|创建|修改|设置)|已(?:将|把|发送)|新增了|添加了|[改设]为|(?:调整|设置|升级|更新)[为到至]"
    r"|计算|估计|预计|建议|如果|假设|例如|需要|未找到|没有找到"
)
# In such a sentence, what the agent had put into a tool is its work, and no finding.
AS_IT_IS_NOW = re.compile(r"\bnow\b|\bup to\b|\blimit\b|\bdefaults?\b|现在|默认|上限")
# A comparison is the agent's own arithmetic, often of several steps.
COMPARES = re.compile(r"\b(?:than|makes? up|accounts? for|share of|free|left|remaining|saving)\b|[比占]|剩余")
HEDGE = re.compile(r"(?:\b(?:about|around|roughly|approximately|nearly|almost|over|under)|[~约近]|超过) ?$")
CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|[\n。！？]| and (?=all \d)")
FAILED_FETCH = re.compile(r"\b(?:40[0-9]|50[0-9]|not found|error|no results)\b")
TABLE = re.compile(r"[a-z],[a-z\d]")
# A value that fills a field of the answer, as the key of a row that was looked up does.
KEY = re.compile(r"^(?:\w*(?:id|number|key|sku|email|code): ([\w@.-]{3,80})$|([\w@.-]{3,80})[,\t|]\S)", re.MULTILINE)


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
    """Without the punctuation that a quotation may change."""
    return " ".join(re.sub(r"[‘’']|[,—–]| - ", " ", text).lower().split())


def _adds_to(sent: str, back: str) -> bool:
    """The answer says more than the question did."""
    return len(set(TOKEN.findall(back)) - set(TOKEN.findall(sent))) > 2


class Record:
    """What the tools told the agent that it had not told them first."""

    def __init__(self, calls: Sequence[Call], given: str) -> None:
        self.given = _squeezed(_text(given))
        self.exchanges: list[tuple[str, str]] = []
        self._searches = count()
        self.fetched: list[str] = []
        self.keys: set[str] = set()
        told: set[float] = set()
        values = values_of(figures_in(_text(given).lower()))
        columns = []
        for call in calls:
            sent, back = _text(call.input).lower(), _text([call.output, call.error or None]).lower()
            self.exchanges.append((_squeezed(sent), _squeezed(back)))
            if back.strip() and not call.error and not FAILED_FETCH.search(back[:80]):
                self.fetched += re.findall(
                    r"(?:^(?:url: |uri: |link: |href: )?|\b(?:curl|wget) .{0,80}?)(http\S+)", sent, re.M
                )
                if (keys := {"".join(found) for found in KEY.findall(back)}) and _adds_to(sent, back):
                    self.keys |= keys
            told |= values_of(figures_in(sent))
            values |= otherwise_written(back) - told - otherwise_written(sent)
            # In a table, 1,870 may be two cells.
            for reading in {back, back.replace(",", " ") if TABLE.search(back) else back}:
                figures = list(figures_in(reading))
                values |= values_of(figures) - told
                columns += columns_in(reading, (figure for figure in figures if figure.value in values))
        self.values = sorted(values | {float(key) for key in self.keys if key.isascii() and key.isdigit()})
        self.derived, self.told = sorted(derived_from(columns)), sorted(told)
        returned = "".join(back for _, back in self.exchanges)
        self.has_chinese = bool(CHINESE.search(returned))
        self.is_chinese = len(CHINESE.findall(returned)) * 4 > len(returned)

    def may_be_translated(self, words: str) -> bool:
        return not self.has_chinese if CHINESE.search(words) else self.is_chinese

    def holds(self, text: str) -> bool:
        if next(self._searches) >= MOST_SEARCHES or text in self.given or text in self.keys:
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
    for link in (link for link in LINK.findall(sentence) if not STANDARD.match(link)):
        bare = re.sub(r"^https?://(?:www\.)?|#.*", "", link.lower()).rstrip(".,;:!?/")
        if not (record.holds(bare) or any(bare in address for address in record.fetched)):
            missing.append(link.rstrip(".,;:!?"))
    rest = MOMENT.sub(" ", STANDARD.sub(" ", LINK.sub(" ", rest)))
    rest = STATUS.sub(" ", rest) if ANSWERS.search(rest) else rest
    named = {token for token in TOKEN.findall(rest) if len(token) < 100 and IDENTIFIER.fullmatch(token)}
    missing += [token for token in sorted(named) if not record.holds(token.removeprefix("v"))]
    rest = TOKEN.sub(lambda token: " " if token[0] in named else token[0], rest)
    if AS_IT_IS_NOW.search(rest):
        return missing, rest
    quotes = ("".join(found).strip(" .,。") for found in QUOTATION.findall(sentence))
    parts = (part for quote in quotes for part in re.split(r" ?\.\.\. ?", quote))
    missing += [part for part in parts if not (record.may_be_translated(part) or record.holds(_squeezed(part)))]
    if REPORTS.search(rest) and not record.is_chinese:
        missing += [name for name in NAME.findall(sentence) if not any(map(record.holds, name.lower().split()))]
    return missing, rest


def _figures_found(sentence: str, record: Record) -> Iterator[Figure]:
    is_own, compares = AS_IT_IS_NOW.search(sentence), COMPARES.search(sentence)
    for figure in figures_in(sentence):
        is_worked_out = compares and figure.scales == UNITS["%"]
        if not (is_worked_out or (is_own and figure.is_among(record.told))):
            yield replace(figure, is_rough=bool(HEDGE.search(sentence[max(figure.start - 16, 0) : figure.start])))


def ungrounded(result: str, calls: Sequence[Call], given: str) -> list[Gap]:
    """`given` is what the agent was told: its goal, people's notes and today's date."""
    record, missing = Record(calls, given), []
    figures: list[Figure] = []
    sentences = [one for one in SENTENCE_END.split(CODE.sub("\n", _text(result))) if not OWN_WORK.search(one.lower())]
    for sentence in sentences[:MOST_CLAIMS]:
        words, rest = _unfounded_words(sentence[:2000], record)
        missing += words
        figures += _figures_found(rest, record)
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
