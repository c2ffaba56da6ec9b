"""The small pieces that every page uses."""

from functools import cache, lru_cache
from typing import Any

from django import template
from django.forms import BoundField
from django.templatetags.static import static
from django.utils.html import format_html
from django.utils.safestring import SafeString

from cases.vocabulary import label_of
from reviewhub.web.paging import MOST_COUNTED
from reviewhub.web.words import tone, words

register = template.Library()
register.filter(words)
register.filter(tone)
register.filter("case_label", label_of)

MARKS = {"support": "check", "oppose": "cross", "qualify": "tilde", "failed": "bang", "working": "dots"}


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name)


@register.simple_tag
def macro(name: str, *arguments: Any) -> SafeString:
    """`cases.title` is the macro `title` in templates/macros/cases.jinja."""
    from reviewhub.web.macros import macro_named

    return SafeString(macro_named(name)(*arguments))


@register.simple_tag
@lru_cache(1000, typed=True)
def badge(kind: str, code: object) -> SafeString:
    return format_html('<span class="badge {}">{}</span>', tone(code, kind), words(code, kind))


@register.filter
@cache
def risk_badge(risk: str) -> SafeString:
    """The short form, for a column."""
    return format_html('<span class="badge {}" title="{}">{}</span>', tone(risk, "risk"), words(risk, "risk"), risk)


@register.simple_tag
@cache
def mark(verdict: str) -> SafeString:
    """A verdict as a shape and a colour. Words must stand beside it, or label what holds it."""
    return format_html('<span class="mark {}">{}</span>', tone(verdict, "verdict"), icon(MARKS.get(verdict, "dash")))


@register.filter
def counted(count: int) -> str:
    return f"{MOST_COUNTED}+" if count > MOST_COUNTED else str(count)


@register.filter
def percent(share: float | None, digits: int = 0) -> str:
    return "" if share is None else f"{share:.{digits}%}"


@register.filter
def money(dollars: float) -> str:
    return f"${dollars:,.{3 if 0 < dollars < 0.1 else 2}f}"


@register.inclusion_tag("parts/field.html")
def field(bound: BoundField) -> dict[str, Any]:
    """A label, the control, its help and its errors."""
    return {"field": bound}
