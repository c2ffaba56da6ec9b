"""Whether a case's dates hold together. It reads the date fields, not dates written in the text."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime

from policies.vocabulary import CaseType, DisagreementType
from reviewers.adapters.checks.findings import Finding
from reviewers.exchange import Brief, ShownEvidence, Verdict

DAY = 86_400
# Clocks in use run from 12 hours behind UTC to 14 ahead.
WIDEST_ZONE = 14 * 3600
CLOCK_SKEW = 300


@dataclass(frozen=True, slots=True)
class Span:
    """All the moments that a date may mean, in seconds. With no zone, they are read as UTC and may be shifted."""

    text: str
    first: float
    last: float
    zoned: bool = False

    def __str__(self) -> str:
        return self.text[:40]

    def precedes(self, other: "Span", margin: float = 0) -> bool:
        """However each is read. Two dates with no zone are taken to share one."""
        return self.last + margin + self.zone_doubt(other) < other.first

    def zone_doubt(self, other: "Span") -> float:
        return WIDEST_ZONE if self.zoned != other.zoned else 0


def span_of(text: str | None) -> Span | None:
    if not text:
        return None
    if coarse := re.fullmatch(r"(\d{4})(?:-(\d\d))?", text):
        year, first_month, last_month = int(coarse[1]), int(coarse[2] or 1), int(coarse[2] or 12)
        last_day = date(year, last_month, calendar.monthrange(year, last_month)[1])
        return _days(text, date(year, first_month, 1), last_day)
    with suppress(ValueError):
        return _days(text, date.fromisoformat(text), date.fromisoformat(text))
    moment = datetime.fromisoformat(text)
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return Span(text, seconds, seconds, zoned=moment.tzinfo is not None)


def _days(text: str, first: date, last: date) -> Span:
    return Span(text, calendar.timegm(first.timetuple()), calendar.timegm(last.timetuple()) + DAY - 0.001)


def check_dates(brief: Brief) -> list[Finding]:
    now, event = span_of(brief.as_of), span_of(brief.occurred_at)
    findings = [finding for item in brief.evidence for finding in _item_findings(item, now, event)]
    if now and event and now.precedes(event, CLOCK_SKEW):
        claim = f"The event is dated {event}, after the case was made at {now}."
        findings.append(Finding(Verdict.QUALIFY, "EVENT_IN_FUTURE", claim))
    if brief.case_type == CaseType.CAUSAL_PROMOTION_REVIEW:
        findings.append(_causal_order(brief))
    if findings:
        return findings
    dated = tuple(
        item for item in brief.evidence if item.published_at or item.observed_at or item.valid_from or item.valid_until
    )
    if not dated:
        return [Finding(Verdict.SUPPORT, "NO_DATES", "No evidence has a date field, so no dates conflict.")]
    claim = f"The dates of the evidence are consistent ({len(dated)} of {len(brief.evidence)} items are dated)."
    return [Finding(Verdict.SUPPORT, "DATES_CONSISTENT", claim, dated)]


def _item_findings(item: ShownEvidence, now: Span | None, event: Span | None) -> Iterator[Finding]:
    name = f"The item from {item.source}" if item.source else "An item"
    published, start, end = span_of(item.published_at), span_of(item.valid_from), span_of(item.valid_until)
    for verb, dated in (("published", published), ("observed", span_of(item.observed_at))):
        if now and dated and now.precedes(dated, CLOCK_SKEW):
            claim = f"{name} was {verb} at {dated}, after the case was made at {now}."
            yield Finding(Verdict.OPPOSE, "EVIDENCE_FROM_FUTURE", claim, (item,))
    if start and end and end.precedes(start):
        claim = f"{name} is valid until {end}, before its start at {start}."
        yield Finding(Verdict.OPPOSE, "INTERVAL_REVERSED", claim, (item,))
    elif moment := event or now:
        for bound, is_start in ((start, True), (end, False)):
            if bound and (doubt := _validity_doubt(bound, is_start, moment)):
                code, remark = doubt
                claim = f"{name} is valid {'from' if is_start else 'until'} {bound}, {remark} {moment}."
                yield Finding(Verdict.QUALIFY, code, claim, (item,))


def _validity_doubt(bound: Span, is_start: bool, moment: Span) -> tuple[str, str] | None:
    if is_start and moment.precedes(bound):
        return "NOT_YET_VALID", "so it did not yet hold at"
    if not is_start and bound.precedes(moment):
        return "NO_LONGER_VALID", "so it no longer held at"
    # A day is included whole, but a month or year does not say on which day the validity changed.
    if bound.last - bound.first > DAY and moment.first <= bound.last and bound.first <= moment.last:
        return "DATE_TOO_COARSE", "which is too coarse to tell whether it held at"
    inside_by = moment.first - bound.first if is_start else bound.last - moment.last
    if inside_by < bound.zone_doubt(moment):
        return "ZONE_UNKNOWN", "and it depends on the time zone whether it held at"
    return None


def _causal_order(brief: Brief) -> Finding:
    """Never support: dates can rule a cause out, but cannot show one."""
    try:
        cause, effect = (span_of(str(brief.attributes.get(key) or "")) for key in ("cause_at", "effect_at"))
    except ValueError:
        return Finding(Verdict.QUALIFY, "DATE_UNREADABLE", "cause_at or effect_at is not an ISO 8601 date or time.")
    if not (cause and effect):
        order = "The dates can show at most which came first."
    elif effect.precedes(cause):
        claim = f"The effect, at {effect}, came before its supposed cause, at {cause}."
        return Finding(Verdict.OPPOSE, "EFFECT_BEFORE_CAUSE", claim, type=DisagreementType.CAUSAL)
    elif cause.precedes(effect):
        order = f"The supposed cause, at {cause}, came before the effect, at {effect}."
    else:
        claim = f"The precision or time zones of {cause} and {effect} leave open whether the cause came first."
        return Finding(Verdict.QUALIFY, "ORDER_UNKNOWN", claim)
    claim = f"{order} Order in time alone does not show that one caused the other."
    return Finding(Verdict.QUALIFY, "TEMPORAL_ORDER_ONLY", claim, type=DisagreementType.CAUSAL)
