"""A proposed policy, with what it would change."""

from django import forms
from django.http import HttpResponse

from policies.access import Access
from policies.models import Domain, PolicyDraft
from policies.roles import Ability
from reviewhub.configuration.drafting import close_draft, draft_policy
from reviewhub.configuration.reading import Refused
from reviewhub.core.errors import NotFound
from reviewhub.web.govern.editor_forms import USUAL_DAYS
from reviewhub.web.govern.policies import heading
from reviewhub.web.govern.submitting import data_for, done, show
from reviewhub.web.govern.trials import assess
from reviewhub.web.pages import GET_OR_POST, PageRequest, errors_into, page


class TakeOverForm(forms.Form):
    take_over = forms.BooleanField(label="Take it over from the file that defines it", required=False)


def find_draft(access: Access, number: int) -> PolicyDraft:
    if draft := PolicyDraft.objects.filter(access.within(Ability.READ), id=number).select_related("author").first():
        return draft
    raise NotFound("There is no such draft that you may see.")


@page(who=(Ability.READ,), methods=GET_OR_POST)
def detail(request: PageRequest, number: int) -> HttpResponse:
    access = request.access
    draft, form = find_draft(access, number), TakeOverForm(data_for(request, "activate", "discard"))
    if form.is_valid():
        activate = request.POST["do"] == "activate"
        with errors_into(form):
            closed = close_draft(access, number, activate=activate, **form.cleaned_data)
            said = f"Now in force: policy {closed.activated_as_id}." if activate else "The draft is discarded."
            return done(request, said, "policy", draft.domain_id)
    context = heading(request, draft.domain_id)
    if not draft.closed_at:
        try:
            proposed = draft_policy(access, draft.domain_id, draft.text, with_fixtures=False)
            context |= assess(access, context["policy"], proposed, USUAL_DAYS)
        except Refused as refusal:
            context["faults"] = refusal.faults
    domain = context["domain"]
    return show(
        request,
        "policy_draft",
        draft=draft,
        form=form,
        is_stale=draft.based_on_id != domain.revision_id,
        is_author=draft.author_id == access.user.pk,
        by_file=domain.keeper == Domain.Keeper.FILE,
        **context,
    )
