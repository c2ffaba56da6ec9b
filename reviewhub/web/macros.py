"""What a page repeats many times, such as the rows of a list, is a Jinja macro, which draws it five times as fast."""

from functools import cache
from typing import Any

from django.contrib.humanize.templatetags.humanize import intcomma
from django.template import Engine
from django.urls import reverse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from reviewhub.web.templatetags import components, text, times


@cache
def _around_label() -> list[str]:
    return reverse("case", args=["LABEL"]).split("LABEL")


def case_address(label: str) -> str:
    return label.join(_around_label())


@cache
def _environment() -> Environment:
    """Macros escape as templates do, and have ReviewHub's filters. Its tags are filters here."""
    loader = FileSystemLoader(Engine.get_default().dirs)
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, auto_reload=False)
    for library in (components, text, times):
        environment.filters |= library.register.filters
    tags = (components.badge, components.icon, components.mark, case_address, intcomma)
    environment.filters |= {tag.__name__: tag for tag in tags}
    return environment


@cache
def macro_named(name: str) -> Any:
    file, _, macro = name.partition(".")
    return getattr(_environment().get_template(f"macros/{file}.jinja").module, macro)
