"""Where approved effects are delivered."""

from collections import Counter, defaultdict
from datetime import timedelta

from django import forms
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.safestring import mark_safe

from effects.models import Effect
from effects.operating import visible_effects
from policies.access import Access
from policies.domains import policy_at
from policies.models import DestinationEntry, Domain
from policies.pack import Destination
from policies.roles import Ability
from reviewhub.core.digests import digest
from reviewhub.core.errors import NotFound
from reviewhub.web.govern.configuring import save_destination, take_over
from reviewhub.web.govern.fields import EntryForm, SecretNameField, code_input, id_field
from reviewhub.web.govern.submitting import done, show
from reviewhub.web.pages import GET_OR_POST, POST, PageRequest, errors_into, page
from reviewhub.web.paging import page_of
from reviewhub.web.words import options

ADMINS = (Ability.ADMINISTER,)
COUNTED = timedelta(days=1)
MOST_READ = 5000
LISTED = timedelta(days=30)


def _usual(name: str) -> forms.NumberInput:
    return forms.NumberInput({"placeholder": Destination.model_fields[name].default})


class DestinationForm(EntryForm):
    id = id_field("ledger")
    url = forms.CharField(label="Address", widget=code_input("https://ledger.example.com/effects"))
    secret_env = SecretNameField(
        "LEDGER",
        label="Variable that holds the signing secret",
        help_text=mark_safe(
            "Make one with <code>openssl rand -base64 32</code>, and set it for the server and workers. "
            "The secret is never typed or stored here."
        ),
    )
    timeout = forms.FloatField(label="Seconds for an answer", required=False, widget=_usual("timeout"))
    max_attempts = forms.IntegerField(label="Attempts", required=False, widget=_usual("max_attempts"))
    concurrency = forms.IntegerField(label="Deliveries at once", required=False, widget=_usual("concurrency"))


def _uses(access: Access) -> defaultdict[str, dict[str, list[str]]]:
    """For each destination, the domains and actions that lead to it."""
    uses: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
    for domain in Domain.objects.filter(access.within(Ability.ADMINISTER, "id")):
        for name, action in policy_at(domain.revision_id).actions.items():
            uses[action.via].setdefault(domain.id, []).append(name)
    return uses


def _find(access: Access, name: str) -> DestinationEntry:
    entry = DestinationEntry.objects.filter(id=name).first()
    if entry and (access.can(Ability.ADMINISTER) or name in _uses(access)):
        return entry
    raise NotFound(f"There is no destination {name[:64]!r} that you may see.")


@page(who=ADMINS)
def index(request: PageRequest) -> HttpResponse:
    access = request.access
    uses, may_edit = _uses(access), access.can(Ability.ADMINISTER)
    effects, counts = visible_effects(access), defaultdict[str, Counter[str]](Counter)
    recent = effects.filter(created_at__gte=timezone.now() - COUNTED, status=Effect.Status.COMMITTED)
    delivered = list(recent.order_by("-created_at").values_list("via", flat=True)[:MOST_READ])
    for via in delivered:
        counts[via]["delivered"] += 1
    for via, count in effects.filter(needs_operator_since__isnull=False).values_list("via").annotate(Count("key")):
        counts[via]["troubled"] = count
    rows = [
        (entry, list(uses.get(entry.id, ())), counts[entry.id])
        for entry in DestinationEntry.objects.order_by("id")
        if may_edit or entry.id in uses
    ]
    return show(request, "destinations", rows=rows, may_edit=may_edit, has_more=len(delivered) == MOST_READ)


@page(who=ADMINS)
def detail(request: PageRequest, name: str) -> HttpResponse:
    access, status = request.access, request.GET.get("status", "")
    entry = _find(access, name)
    deliveries = visible_effects(access).filter(via=name, created_at__gte=timezone.now() - LISTED)
    return show(
        request,
        "destination",
        entry=entry,
        destination=Destination.model_validate(entry.document),
        uses=list(_uses(access)[name].items()),
        page=page_of(request, deliveries.filter(status=status) if status else deliveries, ("-created_at", "-key")),
        status=status,
        statuses=options("effect"),
        may_edit=access.can(Ability.ADMINISTER),
    )


def _save(request: PageRequest, form: DestinationForm, entry: DestinationEntry | None = None) -> HttpResponse:
    request.access.require(Ability.ADMINISTER)
    if form.is_valid():
        with errors_into(form):
            document = form.document()
            changed = save_destination(request.access, document, form.cleaned_data["based_on"]).changed
            return done(request, "Saved." if changed else "Nothing changed.", "destination", document["id"])
    return show(request, "destination_form", form=form, entry=entry)


@page(who=ADMINS, methods=GET_OR_POST)
def add(request: PageRequest) -> HttpResponse:
    return _save(request, DestinationForm(request.POST or None, {}))


@page(who=ADMINS, methods=GET_OR_POST)
def edit(request: PageRequest, name: str) -> HttpResponse:
    entry = _find(request.access, name)
    if entry.keeper == DestinationEntry.Keeper.FILE and not request.POST:
        return redirect("destination", name)
    return _save(request, DestinationForm(request.POST or None, entry.document, digest(entry.document)), entry)


@page(who=ADMINS, methods=POST)
def take(request: PageRequest, name: str) -> HttpResponse:
    take_over(request.access, _find(request.access, name))
    return done(request, f"{name} is now edited here.", "destination", name)
