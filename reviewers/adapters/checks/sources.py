"""Whether the evidence has sources, and whether they stand on their own."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from reviewers.adapters.checks.findings import Finding, listing
from reviewers.exchange import Brief, ShownEvidence, Verdict

ARCHIVED = re.compile(r"^https?://web\.archive\.org/web/[^/]+/")
LINK = re.compile(r"https?://[^\s<>\"')\]]+")
# Separate witnesses can both write "Parcel lost", but not the same long sentence.
SHORTEST_COPY = 8

Items = Sequence[ShownEvidence]


def check_sources(brief: Brief) -> list[Finding]:
    if not brief.evidence:
        return [Finding(Verdict.OPPOSE, "NO_EVIDENCE", "The case has no evidence.")]
    if findings := list(_defects(brief.statement, tuple(brief.evidence))):
        return findings
    claim = "Every item names its source, at least one is primary, and none rests on the statement or on itself."
    return [Finding(Verdict.SUPPORT, "SOURCES_SOUND", claim, tuple(brief.evidence))]


def _defects(statement: str, items: tuple[ShownEvidence, ...]) -> Iterator[Finding]:
    def weight(affected: Items) -> Verdict:
        return Verdict.OPPOSE if len(affected) == len(items) else Verdict.QUALIFY

    if unsourced := tuple(item for item in items if not item.source.strip() and not item.url):
        claim = f"No source or address is given for {len(unsourced)} of {len(items)} items."
        yield Finding(weight(unsourced), "SOURCE_MISSING", claim, unsourced)
    claimed = _words(statement)
    if echoes := tuple(item for item in items if claimed and not item.primary and _words(item.text) == claimed):
        claim = f"The evidence from {_names(echoes)} only repeats the statement."
        yield Finding(weight(echoes), "CIRCULAR_SOURCES", claim, echoes)
    if circle := _resting_on_a_circle(items):
        claim = f"The links in the evidence from {_names(circle)} lead round in a circle, never to an original."
        yield Finding(weight(circle), "CIRCULAR_SOURCES", claim, circle)
    if any(item.primary for item in items):
        # A primary record needs no second origin, however many items quote it.
        return
    yield Finding(Verdict.QUALIFY, "NO_PRIMARY_SOURCE", "No item is marked as a primary source.")
    for group in _sharing_an_origin(items):
        claim = (
            f"{len(group)} items ({_names(group)}) share a source, site or wording, or link to each other, "
            "so they count as one."
        )
        yield Finding(Verdict.QUALIFY, "SOURCES_NOT_INDEPENDENT", claim, group)


def _names(items: Items) -> str:
    return listing(item.source or _page(item.url).partition("/")[0][:100] or "an unnamed source" for item in items)


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text.casefold()))


def _page(url: str) -> str:
    """An archived copy counts as its original."""
    try:
        parts = urlsplit(ARCHIVED.sub("", url))
    except ValueError:
        return url
    page = f"{(parts.hostname or '').removeprefix('www.')}{parts.path.rstrip('/')}"
    return f"{page}?{parts.query}" if parts.query else page


def _links(item: ShownEvidence) -> set[str]:
    return {_page(link.rstrip(".,;:")) for link in LINK.findall(item.text)} - {_page(item.url)}


def _resting_on_a_circle(items: Items) -> tuple[ShownEvidence, ...]:
    """Peel off the items that are primary or lead to an original. What is left can only cite itself."""
    left = [(item, _page(item.url), _links(item)) for item in items if not item.primary]
    while True:
        pages = {page for _, page, _ in left}
        kept = [(item, page, links) for item, page, links in left if links and links <= pages]
        if len(kept) == len(left):
            return tuple(item for item, _, _ in kept)
        left = kept


def _sharing_an_origin(items: Items) -> list[tuple[ShownEvidence, ...]]:
    groups: list[tuple[set[object], list[ShownEvidence]]] = []
    for item in items:
        page, words = _page(item.url), _words(item.text)
        origins = (item.source.strip().casefold().removeprefix("www."), page.partition("/")[0], page, *_links(item))
        marks: set[object] = {*filter(None, origins), *([words] if len(words) >= SHORTEST_COPY else [])}
        members = [item]
        for group in [group for group in groups if group[0] & marks]:
            groups.remove(group)
            marks, members = marks | group[0], group[1] + members
        groups.append((marks, members))
    return [tuple(members) for _, members in groups if len(members) > 1]
