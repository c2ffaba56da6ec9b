"""Django admin as the auditor's reading room: entered by role, scoped like every page, and with no way to write."""

from dataclasses import replace
from datetime import datetime
from typing import Any, ClassVar

from django.contrib import admin
from django.contrib.admin.utils import quote, unquote
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.response import SimpleTemplateResponse
from django.urls import URLPattern, URLResolver, include, path, reverse
from django.utils.html import format_html
from django.utils.text import Truncator, capfirst

from cases.vocabulary import label_of
from policies.access import Access
from policies.models import PolicyDecision
from policies.roles import Ability
from reviewhub.core.errors import NotFound
from reviewhub.web.audit.searching import Search, cases_named, ids_around
from reviewhub.web.operate.forms import cleaned
from reviewhub.web.pages import PageRequest, page
from reviewhub.web.paging import Stretch, count_in_order
from reviewhub.web.templatetags.components import badge
from reviewhub.web.templatetags.text import as_json, shown
from reviewhub.web.templatetags.times import exactly
from reviewhub.web.words import options, words

for_auditors = page(who=(Ability.AUDIT,))
LONGEST_CELL = 90
COLUMNS_ON_PHONES = 4
NEWEST_FIRST = ("-pk",)
SEARCHED_AT_ONCE = 50_000  # Comparing a name costs far less than searching a text.


def as_auditor(access: Access) -> Access:
    """Another role in another domain, or a shared quarantine, opens no log."""
    grants = frozenset(grant for grant in access.grants if grant[0] in Ability.AUDIT.roles)
    return replace(access, grants=grants, quarantines=frozenset())


def one_of(column: str, title: str, choices: list[tuple[str, str]] | str) -> type[admin.SimpleListFilter]:
    """A filter with fixed choices. Django's own would read the whole table for them, in or out of scope."""

    class OneOf(admin.SimpleListFilter):
        parameter_name = column

        def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
            return [
                (code, capfirst(text)) for code, text in (options(choices) if isinstance(choices, str) else choices)
            ]

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            return queryset.filter(**{column: self.value()}) if self.value() else queryset

    OneOf.title = title
    return OneOf


class LogList(ChangeList):
    """Pages by cursor and stops counting early. It takes no lookup from the address but its own filters'."""

    model_admin: "Log"

    def get_filters_params(self, params: Any = None) -> dict[str, Any]:
        known = {spec.parameter_name for spec in self.list_filter}  # type: ignore[union-attr]
        return {name: values for name, values in self.filter_params.items() if name in known}

    def get_results(self, request: HttpRequest) -> None:
        found, stretch = self.model_admin.of_person(request, self.queryset)
        self.page, self.is_partial = stretch.page_of(found), stretch.is_partial
        self.result_list = self.page.rows
        is_all = stretch.is_all_on(self.page)
        self.result_count = len(self.page.rows) if is_all else count_in_order(stretch.counted(found), "-pk")

    def reached(self) -> Any:
        """The time of the oldest row that was searched."""
        searched = self.model._default_manager.filter(pk__gte=self.page.stopped_at).order_by("pk")
        return searched.values_list(self.model_admin.time_column, flat=True).first()

    def headings(self) -> list[tuple[str, str]]:
        return [(self.model_admin.heading(name), self.model_admin.classes(name)) for name in self.model_admin.columns]

    def rows(self) -> list[tuple[str, list[tuple[str, str]]]]:
        log = self.model_admin
        return [
            (log.address(row), [(log.cell(row, name, in_full=False), log.classes(name)) for name in log.columns])
            for row in self.page.rows
        ]


class Log(admin.ModelAdmin):  # type: ignore[type-arg]
    """The first of `columns` links to a row's page, which shows its `details`."""

    title: ClassVar[str]
    singular: ClassVar[str]
    about: ClassVar[str]
    columns: ClassVar[tuple[str, ...]]
    details: ClassVar[tuple[str, ...]]
    headings: ClassVar[dict[str, str]] = {}
    badges: ClassVar[dict[str, str]] = {}  # The kind of words for a column that holds a code.
    worded: ClassVar[dict[str, str]] = {}
    case_column: ClassVar[str] = "case_id"
    time_column: ClassVar[str] = "at"

    actions = None
    sortable_by = ()
    show_facets = admin.ShowFacets.NEVER
    change_list_template = "admin/change_list.html"
    change_form_template: ClassVar[str] = "admin/change_form.html"

    def visible(self, access: Access) -> QuerySet[Any]:
        raise NotImplementedError

    def by_person(self, name: str) -> Q:
        return Q(actor=name)

    def by_person_within(self, name: str, stretch: Stretch) -> Q:
        """For a log that finds a person through other tables, which must be read no further than its own stretch."""
        return self.by_person(name)

    def named(self, text: str) -> Q:
        return Q(**{f"{self.case_column}__in": cases_named(text)})

    def ids_between(self, since: datetime | None, until: datetime | None) -> Q:
        return ids_around(self.model, self.time_column, since, until)

    def get_queryset(self, request: Any) -> QuerySet[Any]:
        return self.visible(request.access)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        asked = cleaned(Search(request.GET))
        since, until = asked["since"], asked["until"]
        tests = [
            asked["q"] and self.named(asked["q"]),
            since and Q(**{f"{self.time_column}__gte": since}),
            until and Q(**{f"{self.time_column}__lt": until}),
            (since or until) and not asked["q"] and self.ids_between(since, until),
        ]
        return queryset.filter(*filter(None, tests)), False

    def of_person(self, request: HttpRequest, rows: QuerySet[Any]) -> tuple[QuerySet[Any], Stretch]:
        """An index of names would cost every write, so a search by person alone reads a stretch of the log."""
        asked, stretch = cleaned(Search(request.GET)), Stretch(request, NEWEST_FIRST)
        if not asked["person"]:
            return rows, stretch
        if not asked["q"]:
            dates = asked["since"], asked["until"]
            among = self.model._default_manager.filter(self.ids_between(*dates) if any(dates) else Q())
            stretch = Stretch.of(request, among, NEWEST_FIRST, SEARCHED_AT_ONCE)
        if isinstance(stretch.end, str):  # The rest of that id may be another domain's business.
            stretch = replace(stretch, end=stretch.end[: PolicyDecision.TIME_DIGITS])
        return rows.filter(self.by_person_within(asked["person"], stretch)), stretch

    def count_found(self, request: PageRequest) -> tuple[int, bool]:
        """How many, and whether older rows remain to be searched."""
        found, stretch = self.of_person(request, self.get_search_results(request, self.get_queryset(request), "")[0])
        return count_in_order(stretch.counted(found), "-pk"), stretch.is_partial

    def has_view_permission(self, request: Any, obj: Model | None = None) -> bool:
        return bool(request.access.can_anywhere(Ability.AUDIT))

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    has_add_permission = has_delete_permission = has_change_permission

    def to_field_allowed(self, request: HttpRequest, to_field: str) -> bool:
        return True  # It only names a column for pop-ups, and there are none.

    def get_changelist(self, request: HttpRequest, **options: Any) -> type[ChangeList]:
        return LogList

    def get_urls(self) -> list[URLPattern]:
        name = f"{self.opts.app_label}_{self.opts.model_name}"
        return [
            path("", for_auditors(self.list_page), name=f"{name}_changelist"),
            path("<str:object_id>/change/", for_auditors(self.row_page), name=f"{name}_change"),
        ]

    def address(self, row: Model | None = None) -> str:
        name = f"admin:{self.opts.app_label}_{self.opts.model_name}"
        return reverse(f"{name}_change", args=[quote(row.pk)]) if row else reverse(f"{name}_changelist")

    def list_page(self, request: PageRequest) -> HttpResponse:
        response = self.changelist_view(request, {"log": self, "search": Search(request.GET)})
        # Now, while the reader's time zone is in force.
        return response.render() if isinstance(response, SimpleTemplateResponse) else response

    def row_page(self, request: PageRequest, object_id: str) -> HttpResponse:
        try:
            row = self.get_queryset(request).filter(pk=self.opts.pk.to_python(unquote(object_id))).first()
        except ValidationError:
            row = None
        if row is None:
            raise NotFound(f"There is no such {self.singular} that you may see.")
        cells = [(self.heading(name), self.cell(row, name)) for name in self.details_for(request, row)]
        case_id = getattr(row, self.case_column, None)
        context = {"log": self, "row": row, "cells": cells, "label": case_id and label_of(case_id)}
        context |= {"at": getattr(row, self.time_column), **self.more_context(request, row)}
        return render(request, self.change_form_template, context)

    def details_for(self, request: PageRequest, row: Any) -> tuple[str, ...]:
        return self.details

    def more_context(self, request: PageRequest, row: Any) -> dict[str, Any]:
        return {}

    def heading(self, name: str) -> str:
        return self.headings.get(name) or words(name.removesuffix("_id"))

    def classes(self, name: str) -> str:
        return "wide-only" if self.columns.index(name) >= COLUMNS_ON_PHONES else ""

    def cell(self, row: Model, name: str, *, in_full: bool = True) -> str:
        value = getattr(row, name)
        if value in (None, "", [], {}):
            return ""
        if name == self.case_column:
            link = reverse("admin:cases_case_change", args=[value])
            return format_html('<a class="nowrap" href="{}">{}</a>', link, label_of(value))
        if name in self.badges:
            return badge(self.badges[name], value)
        if name in self.worded:
            return capfirst(words(value, self.worded[name]))
        if isinstance(value, datetime):
            return exactly(value)
        if isinstance(value, bool):
            return "Yes" if value else "No"
        if isinstance(value, dict) and not in_full:
            value = " · ".join(f"{key}: {item}" for key, item in value.items() if item not in (None, ""))
        if isinstance(value, dict | list):
            return format_html("<pre>{}</pre>", shown(as_json(value, 2)))
        return shown(value if in_full else Truncator(str(value)).chars(LONGEST_CELL))


class AuditSite(admin.AdminSite):
    @property
    def logs(self) -> list[Log]:
        return [log for log in self._registry.values() if isinstance(log, Log)]

    def has_permission(self, request: Any) -> bool:
        return bool(request.access.can_anywhere(Ability.AUDIT))

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        return {"logs": self.logs}

    def front_page(self, request: PageRequest) -> HttpResponse:
        search = Search(request.GET)
        is_asked = any(cleaned(search).values())
        found = [(log, *(log.count_found(request) if is_asked else (0, False))) for log in self.logs]
        context = {"search": search, "found": found, "is_asked": is_asked, "is_partial": any(row[2] for row in found)}
        return render(request, "admin/index.html", context)

    def get_urls(self) -> list[URLPattern | URLResolver]:
        """Django's own views for signing in, passwords, autocompletion and history are left out."""
        lists = [path(f"{log.opts.app_label}/{log.opts.model_name}/", include(log.urls)) for log in self.logs]
        sign_in = path("login/", for_auditors(lambda request: redirect("audit")), name="login")
        return [path("", for_auditors(self.front_page), name="index"), sign_in, *lists]
