from django.http import HttpResponse
from django.shortcuts import redirect, render

from policies.roles import Ability
from reviewhub.web.govern.first_run import is_first_run
from reviewhub.web.navigation import links_for
from reviewhub.web.pages import ANYONE_SIGNED_IN, PageRequest, page


@page(who=ANYONE_SIGNED_IN)
def home(request: PageRequest) -> HttpResponse:
    """Each account starts where its work is."""
    if is_first_run(request.access):
        return redirect("setup")
    if request.access.can_anywhere(Ability.OPERATE) and not request.access.can_anywhere(Ability.DECIDE):
        return redirect("operations")
    if links := links_for(request.access):
        return redirect(links[0][2])
    return render(request, "no_role.html")
