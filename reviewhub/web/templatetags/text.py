"""Shows what others wrote as text and nothing else, with what would be invisible made visible."""

import html
import json
import re
import unicodedata
from typing import Any

from django import template
from django.template import defaultfilters
from django.utils.html import format_html
from django.utils.safestring import SafeString

from reviewhub.core.changes import COMMAND_LINE, SYSTEM

register = template.Library()

_HIDDEN = (
    "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b\u200e\u200f"
    "\u2028-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0d\ufeff\uffa0\ufff0-\ufffb\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff"
)
# One or two of these after a letter or an emoji are ordinary spelling in many scripts.
_JOINERS = "\u200c\u200d\ufe0e\ufe0f"
INVISIBLE = re.compile(f"[{_HIDDEN}][{_HIDDEN}{_JOINERS}]*|(?<![^\x00-\x7f])[{_JOINERS}]+|[{_JOINERS}]{{3,}}")
LINKABLE = re.compile(r"https?://[^\s/\\]\S*", re.IGNORECASE)


def _name_of(run: re.Match[str]) -> str:
    more = f" and {len(run[0]) - 1:,} more" if len(run[0]) > 1 else ""
    return f"U+{ord(run[0][0]):04X}{more}"


@register.filter
def plain(text: object) -> str:
    """For where markup cannot go, such as a title or an attribute."""
    return INVISIBLE.sub(lambda run: f"[{_name_of(run)}]", str(text))


@register.filter
def shown(text: object) -> SafeString:
    mark = '<span class="invisible" title="Invisible or direction-changing text">{}</span>'
    marked = INVISIBLE.sub(lambda run: mark.format(_name_of(run)), html.escape(str(text)))
    return SafeString(f"<bdi>{marked}</bdi>")


@register.filter(is_safe=True)
def truncatechars(text: object, most: int) -> str:
    """Django's own walks through even a short text, one character at a time."""
    whole = unicodedata.normalize("NFC", str(text))
    return whole if len(whole) <= most else defaultfilters.truncatechars(whole, most)


@register.filter
def actor(name: str) -> str:
    known = {SYSTEM: "ReviewHub", COMMAND_LINE: "the command line", "system:single-sign-on": "single sign-on"}
    return known.get(name, re.sub("^rule:", "rule ", name))


@register.filter
def as_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent, default=str)


@register.inclusion_tag("parts/passage.html")
def passage(text: str, most: int = 600) -> dict[str, Any]:
    """Long text is folded, and says how much is behind the fold."""
    space = text.rfind(" ", most * 3 // 4, most)
    start = text[: most if space < 0 else space] if len(text) > most * 1.3 else text
    return {"text": text, "start": start, "folded": len(text) - len(start)}


@register.simple_tag
def outside_link(url: str, label: str = "") -> SafeString:
    """Only http and https become links."""
    if not LINKABLE.fullmatch(url) or INVISIBLE.search(url):
        return format_html('<span class="muted">{}</span>', shown(url))
    link = '<a href="{0}" title="{0}" target="_blank" rel="noopener noreferrer nofollow">{1}</a>'
    return format_html(link, url, shown(label or url))


@register.filter
def spaced(sentence: str) -> str:
    """For a sentence of ReviewHub's own that names a code, such as keep_distinct."""
    return sentence.replace("_", " ")
