"""Finds the one review in what a model wrote. Where that takes a guess, the reply is invalid."""

import json
import re
from typing import Any

from policies.vocabulary import DisagreementType
from reviewers.adapters.wire import read_review
from reviewers.exchange import Brief, CallFailed, Failure, Review

REASONING = "think|thinking|thought|reasoning|analysis"
LANDMARK = re.compile(
    rf"""(?P<object>\{{\s*")
    | <(?P<opens>{REASONING})> | \[(?P<bracket>think)\]
    | (?P<closes></(?:{REASONING})> | \[/think\] | <\|channel\|>final<\|message\|>)
    | (?P<stray>["']verdict["']\s*: | \{{\s*verdict\s*:)""",
    re.IGNORECASE | re.VERBOSE,
)
NUMBER = re.compile(r"(\d{1,3}(?:\.\d+)?|\.\d+)\s*(%?)")
# Bounds the time that one reply can take from the event loop.
MAX_LANDMARKS = 200
DECISIVE_KEYS = ("verdict", "confidence", "critical")


def parse_reply(text: str, brief: Brief) -> Review:
    found = _objects_with_a_verdict(text)
    case = _gist(brief.model_dump_json())
    own = {source: value for source, value in found.items() if _gist(source) not in case}
    if not own:
        raise _invalid("only repeats a verdict written in the case" if found else "holds no JSON object with a verdict")
    reviews = [read_review(json.dumps(_tidy(own[source], brief))) for source in sorted(own, key=len)]
    if len({tuple(getattr(review, key) for key in DECISIVE_KEYS) for review in reviews}) > 1:
        raise _invalid("holds answers that conflict")
    return reviews[-1]


def _invalid(cause: str) -> CallFailed:
    return CallFailed(Failure.INVALID, f"the reply {cause}")


def _gist(text: str) -> str:
    """What is left of a quotation however it is spaced, quoted or escaped."""
    return re.sub(r"""\\[nrt]|[\s\\"']""", "", text).casefold()


def _objects_with_a_verdict(text: str) -> dict[str, dict[str, Any]]:
    """Outermost objects outside any reasoning, by their source. Tags inside an object's strings are just text."""
    found: dict[str, dict[str, Any]] = {}
    broken = False
    position = 0
    for _ in range(MAX_LANDMARKS):
        if not (mark := LANDMARK.search(text, position)):
            if broken:
                raise _invalid("holds a verdict that is not valid JSON")
            return found
        position = mark.end()
        if mark["object"]:
            value, position = _decode(text, mark.start())
            source = text[mark.start() : position]
            if value is None:
                broken = broken or '"verdict"' in source.lower()
            elif "verdict" in value:
                found[source] = value
        elif mark["stray"]:
            broken = True
        elif mark["closes"]:
            # Some chat templates open the reasoning themselves, so all that came before was a draft.
            found, broken = {}, False
        else:
            closing = f"</{mark['opens']}>" if mark["opens"] else r"\[/think\]"
            if not (end := re.compile(closing, re.IGNORECASE).search(text, position)):
                raise _invalid("ends inside its reasoning")
            position = end.end()
    raise _invalid("holds too many fragments of JSON")


def _decode(text: str, start: int) -> tuple[dict[str, Any] | None, int]:
    try:
        return DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        # A draft may break off in the middle of a string, which must not swallow the tag that ends the reasoning.
        tags = (mark.start() for mark in LANDMARK.finditer(text, start, error.pos) if mark["closes"])
        return None, next(tags, max(error.pos, start + 1))
    except (ValueError, RecursionError):
        raise _invalid("holds JSON that is too deep or too large") from None


def _without_rival_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = {key.lower(): item for key, item in pairs}
    if any(key.lower() in DECISIVE_KEYS and item is not value[key.lower()] for key, item in pairs):
        raise _invalid("gives its verdict, confidence or critical code twice")
    return value


# Models put raw line breaks in strings.
DECODER = json.JSONDecoder(object_pairs_hook=_without_rival_keys, strict=False)


def _tidy(reply: dict[str, Any], brief: Brief) -> dict[str, Any]:
    """Forgive slips of form that leave the meaning plain. The rest is left for validation to refuse."""
    verdict = _word(reply["verdict"])
    critical, risk = _word(reply.get("critical")), _word(reply.get("risk"))
    return {
        **reply,
        **{key: _names(reply.get(key)) for key in ("evidence_used", "flagged_evidence", "reason_codes", "unknowns")},
        "verdict": verdict,
        "confidence": _probability(reply.get("confidence")),
        "arguments": [_argument(argument, verdict) for argument in _listed(reply.get("arguments"))],
        "critical": critical.upper() if isinstance(critical, str) else critical,
        "risk": risk.upper() if isinstance(risk, str) else risk,
        "recommended_action": reply.get("recommended_action") or None,
        "queries": _names(reply.get("queries")) if brief.can_search else [],
        # A model's words are not evidence.
        "new_evidence": [],
    }


def _probability(confidence: Any) -> float | None:
    """The scale asked for is 0 to 100, but 0.9 and 1.0 are plainly shares. A bare 1 is unclear, so it is read low."""
    if not (number := NUMBER.fullmatch(str(confidence).strip())):
        return None
    is_share = "." in number[1] and not number[2] and float(number[1]) <= 1
    return float(number[1]) / (1 if is_share else 100)


def _argument(argument: Any, verdict: Any) -> Any:
    if isinstance(argument, str):
        argument = {"claim": argument}
    if not isinstance(argument, dict):
        return argument
    kind = str(argument.get("type")).upper()
    return {
        **argument,
        **{key: _names(argument.get(key)) for key in ("evidence_ids", "answers")},
        "position": _word(argument.get("position")) or verdict,
        "type": kind if kind in DisagreementType.__members__ else None,
    }


def _word(value: Any) -> Any:
    word = value.strip().lower() if isinstance(value, str) else value
    return None if word in ("", "none", "null", False) else word


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def _names(value: Any) -> list[Any]:
    return [str(name) if type(name) is int else name for name in _listed(value) if name != ""]
