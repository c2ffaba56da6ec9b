"""One page serves every act in the table."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from cases.visibility import View, view_of
from reviewhub.casefile import CaseFile
from reviewhub.core.errors import Forbidden, NotFound
from reviewhub.web.pages import GET_OR_POST, PageRequest, errors_into, page
from reviewhub.web.review.acts import ACTS, acts_offered
from reviewhub.web.review.lists import SEES_CASES


@page(who=SEES_CASES, methods=GET_OR_POST)
def act(request: PageRequest, label: str, name: str) -> HttpResponse:
    if name not in ACTS:
        raise NotFound("There is no such thing to do to a case.")
    file, chosen, is_sent = CaseFile.open(request.access, label), ACTS[name], request.method == "POST"
    # A colleague's form that the case has overtaken still goes to the action, which says why and keeps their words.
    if name not in acts_offered(file) and not (is_sent and file.in_full):
        raise Forbidden(f"“{chosen.label}” is not open to you on {file.case.label} as it now stands.")
    form = chosen.form(file, request.POST if is_sent else None)
    if form.is_valid():
        with errors_into(form):
            case = chosen.run(request.access, label, form.cleaned_data)
            messages.success(request, chosen.done)
            return redirect("home") if view_of(request.access, case) == View.NONE else redirect("case", case.label)
    context = {"file": file, "case": file.case, "act": chosen, "form": form}
    return render(request, "review/act.html", context, status=400 if is_sent else 200)
