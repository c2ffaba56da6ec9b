"""Reviewers: how each is doing, its versions and its breaker."""

from datetime import datetime, timedelta
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone

from cases.models import Call, Trial
from cases.visibility import readable
from policies.access import Access
from policies.roles import Ability
from reviewers import health
from reviewers.models import Reviewer, ReviewerVersion
from reviewers.probes import fixture_brief
from reviewers.registry import spec_at, visible_reviewers
from reviewers.spec import USUAL_KEYS, Kind, ReviewerSpec
from reviewhub.configuration.reading import as_yaml
from reviewhub.core.errors import NotFound
from reviewhub.core.models import Change
from reviewhub.metrics.reviewers import merit_of
from reviewhub.web.govern import conduct
from reviewhub.web.govern.calibration_plot import plot_of
from reviewhub.web.govern.diffs import hunks
from reviewhub.web.govern.fields import ReasonForm
from reviewhub.web.govern.sampling import holds_everywhere_it_sits, sample_of, send_sample
from reviewhub.web.govern.submitting import data_for, done, show
from reviewhub.web.pages import GET_OR_POST, PageRequest, errors_into, page
from reviewhub.web.paging import page_of

WATCHERS = (Ability.MONITOR,)
SPANS = {"1": "Last 24 hours", "7": "Last 7 days", "": "Last 30 days", "90": "Last 90 days"}
BREAKER = {
    "open": (health.open_breaker, "The breaker is open. It gets no seats until an admin probes or resets it."),
    "probe": (health.request_probe, "A probe is on its way."),
    "reset": (health.reset_breaker, "The breaker is reset."),
}
# They name hosts, programs and variables of the whole installation.
PRIVATE_KEYS = ("url", "base_url", "command", "api_key_env", "secret_env")


def find_reviewer(access: Access, name: str) -> Reviewer:
    if reviewer := visible_reviewers(access).filter(id=name).first():
        return reviewer
    raise NotFound(f"There is no reviewer {name[:64]!r} that you may see.")


def span_of(request: PageRequest) -> tuple[datetime, dict[str, Any]]:
    days = asked if (asked := request.GET.get("days", "")) in SPANS else ""
    bounds = {"most_calls": conduct.MOST_CALLS, "most_labels": conduct.MOST_LABELS}
    context = {"spans": SPANS, "days": days, "may_add": request.access.can(Ability.ADMINISTER), **bounds}
    return timezone.now() - timedelta(days=int(days or 30)), context


def _sees_connections(access: Access) -> bool:
    return access.can(Ability.ADMINISTER) or access.can(Ability.AUDIT)


def _secret_of(spec: ReviewerSpec) -> str | None:
    usual = USUAL_KEYS[(spec.model or "").partition(":")[0]] if spec.kind == Kind.LLM and not spec.base_url else None
    return spec.secret_env or spec.api_key_env or usual


@page(who=WATCHERS)
def index(request: PageRequest) -> HttpResponse:
    since, context = span_of(request)
    found = conduct.conduct_since(request.access, since, conduct.judged_since(request.access, since))
    rows = [(one, spec_at(one.version_id), found[one.id]) for one in visible_reviewers(request.access)]
    return show(request, "reviewers", rows=sorted(rows, key=lambda row: not row[1].enabled), **context)


@page(who=WATCHERS)
def shared_errors(request: PageRequest) -> HttpResponse:
    since, context = span_of(request)
    pairs = conduct.pairs_since(request.access, since)
    return show(request, "reviewer_errors", pairs=pairs, fewest=conduct.FEWEST_SHARED, **context)


def _sampling(access: Access, reviewer: Reviewer) -> dict[str, Any]:
    spec = spec_at(reviewer.version_id)
    may_reset = holds_everywhere_it_sits(access, Ability.ADMINISTER, spec)
    may_call = may_reset and spec.kind != Kind.EXTERNAL
    sample = sample_of(reviewer.version_id) if may_call else None
    brief = fixture_brief(spec.roles[0])
    return {"reviewer": reviewer, "may_reset": may_reset, "may_call": may_call, "sample": sample, "brief": brief}


@page(who=WATCHERS, methods=GET_OR_POST)
def detail(request: PageRequest, name: str) -> HttpResponse:
    access = request.access
    reviewer, form = find_reviewer(access, name), ReasonForm(data_for(request, *BREAKER))
    if form.is_valid():
        act, said = BREAKER[request.POST["do"]]
        with errors_into(form):
            act(access, name, form.cleaned_data["reason"])
            return done(request, said)
    since, context = span_of(request)
    spec = spec_at(reviewer.version_id)
    calls = conduct.recent_calls(access, since).filter(readable(access, "case__"), state=Call.State.FAILED)
    history = Change.objects.filter(subject=name, kind__startswith="breaker.")
    judged = conduct.judged_since(access, since)
    merit = merit_of(name, judged)
    return show(
        request,
        "reviewer",
        spec=spec,
        form=form,
        conduct=conduct.conduct_since(access, since, judged)[name],
        merit=merit,
        trial=Trial.objects.filter(reviewer=reviewer, started_at__gte=reviewer.version.created_at).last(),
        plot=plot_of(merit),
        reliabilities=[("Said", merit.said), ("Calibrated", merit.calibrated)],
        sourcing=conduct.sourcing_since(access, since, reviewer),
        failures=calls.filter(version__in=reviewer.versions.values("id")).order_by("-id")[:5],
        history=page_of(request, history, size=10),
        versions=page_of(request, reviewer.versions.defer("prompts"), ("-number",), size=10, parameter="before"),
        may_open=holds_everywhere_it_sits(access, Ability.OPEN_BREAKER, spec),
        may_edit=access.can(Ability.ADMINISTER) and spec.kind != Kind.COMMAND,
        sees_connection=_sees_connections(access),
        secret_name=_secret_of(spec),
        **context | _sampling(access, reviewer),
    )


@page(who=(Ability.ADMINISTER,), methods=GET_OR_POST)
def sample(request: PageRequest, name: str) -> HttpResponse:
    reviewer = find_reviewer(request.access, name)
    if request.method == "POST":
        send_sample(request.access, reviewer.version_id)
    if not request.htmx:
        return redirect(f"{reverse('reviewer', args=[name])}#sample")
    return show(request, "parts/sample", **_sampling(request.access, reviewer))


def _settings(access: Access, version: ReviewerVersion) -> str:
    hidden = () if _sees_connections(access) else PRIVATE_KEYS
    return as_yaml({key: value for key, value in version.document.items() if key not in hidden})


@page(who=WATCHERS)
def version(request: PageRequest, name: str, number: int) -> HttpResponse:
    reviewer = find_reviewer(request.access, name)
    found = ReviewerVersion.objects.in_bulk([f"{name}@{number}", f"{name}@{number - 1}"])
    if (shown := found.get(f"{name}@{number}")) is None:
        raise NotFound(f"{name} has no such version.")
    settings, changes = _settings(request.access, shown), []
    if before := found.get(f"{name}@{number - 1}"):
        changes = hunks(_settings(request.access, before), settings)
    context = {"before": before, "settings": settings, "changes": changes, "roles": spec_at(shown.id).roles}
    return show(request, "reviewer_version", reviewer=reviewer, version=shown, **context)
