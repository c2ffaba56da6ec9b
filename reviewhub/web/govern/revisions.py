"""A domain's revisions: listing them, comparing two, and rolling back."""

from django.http import HttpResponse

from policies.domains import policy_at
from policies.models import Domain, PolicyRevision
from policies.roles import Ability
from reviewhub.configuration.backtest import backtest
from reviewhub.configuration.drafting import draft_policy, roll_back, text_of
from reviewhub.configuration.reading import Refused, as_yaml
from reviewhub.core.errors import NotFound
from reviewhub.web.govern.diffs import hunks
from reviewhub.web.govern.drafts import TakeOverForm
from reviewhub.web.govern.editor_forms import USUAL_DAYS
from reviewhub.web.govern.policies import heading
from reviewhub.web.govern.submitting import data_for, done, number_in, show
from reviewhub.web.pages import GET_OR_POST, PageRequest, errors_into, page
from reviewhub.web.paging import page_of


@page(who=(Ability.READ,))
def index(request: PageRequest, name: str) -> HttpResponse:
    context = heading(request, name)
    revisions = page_of(request, context["domain"].revisions.defer("document"), ("-number",))
    return show(request, "policy_revisions", page=revisions, **context)


def _revision(domain: Domain, number: int) -> PolicyRevision:
    if revision := domain.revisions.filter(number=number).first():
        return revision
    raise NotFound(f"{domain.id} has no revision {number}.")


def _limits_of(revision: PolicyRevision) -> str:
    return as_yaml(limits) if (limits := revision.document.get("global")) else ""


@page(who=(Ability.READ,), methods=GET_OR_POST)
def compare(request: PageRequest, name: str) -> HttpResponse:
    """From the revision in force to an earlier one, this is what rolling back would do."""
    access, context = request.access, heading(request, name)
    domain = context["domain"]
    after = _revision(domain, number_in(request.GET, "to", domain.revision.number))
    before = _revision(domain, number_in(request.GET, "from", max(after.number - 1, 1)))
    goes_back = before.id == domain.revision_id and after.number < before.number
    form = TakeOverForm(data_for(request, "roll_back"))
    if form.is_valid() and not goes_back:
        form.add_error(None, f"Nothing was rolled back, as {domain.revision_id} is in force now.")
    elif form.is_valid():
        with errors_into(form):
            changed = roll_back(access, name, after.number, **form.cleaned_data).changed
            return done(request, f"Now in force: {changed[0]}." if changed else "Nothing changed.", "policy", name)
    if goes_back:
        try:
            old = draft_policy(access, name, text_of(after))
            context |= {"backtest": backtest(access, policy_at(before.id), old, USUAL_DAYS), "days": USUAL_DAYS}
        except Refused as refusal:
            context["faults"] = refusal.faults
    return show(
        request,
        "policy_compare",
        before=before,
        after=after,
        text=text_of(after),
        changes=hunks(text_of(before), text_of(after)),
        limit_changes=[] if goes_back else hunks(_limits_of(before), _limits_of(after)),
        destinations_differ=before.document.get("destinations") != after.document.get("destinations"),
        goes_back=goes_back,
        form=form,
        by_file=domain.keeper == Domain.Keeper.FILE,
        **context,
    )
