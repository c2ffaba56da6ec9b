"""How people decide, for their admins."""

from django.http import HttpResponse

from policies.roles import Ability
from reviewhub.metrics import people
from reviewhub.web.govern.reviewers import span_of
from reviewhub.web.govern.submitting import show
from reviewhub.web.pages import PageRequest, page


@page(who=(Ability.ADMINISTER,))
def index(request: PageRequest) -> HttpResponse:
    since, context = span_of(request)
    found = people.habits_since(since, request.access.within(Ability.ADMINISTER, "case__domain_id"))
    rows = sorted(found.items(), key=lambda row: (not row[1].may_rubber_stamp, -row[1].answers, row[0]))
    return show(request, "habits", rows=rows, limits=people, **context)
