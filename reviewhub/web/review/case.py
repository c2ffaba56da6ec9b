"""What the case page shows, and how it stays current."""

from datetime import timedelta
from functools import cached_property
from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh, reswap

from cases.goals.reading import GoalFile
from cases.goals.vocabulary import Act
from cases.holds import lock_over
from cases.incidents import held_children, is_storm
from cases.models import Case, Comment, Dependency, HumanDecision, Signal, SubjectLock
from cases.people.queue import CLAIM, claim_case
from cases.people.request import Reason
from cases.people.triage import add_comment
from cases.stewards import steward_of
from cases.visibility import View, restrict
from cases.vocabulary import ENDED, IN_SESSION, Choice, Status
from policies.models import PolicyDecision
from policies.pack import Rule
from policies.roles import Ability
from policies.signal import Sent
from policies.terms import FAIL_CLOSED
from reviewers.models import Label
from reviewhub.casefile import CaseFile
from reviewhub.core.shapes import read_shape
from reviewhub.web.goals.views import buttons_for
from reviewhub.web.pages import POST, PageRequest, page
from reviewhub.web.paging import count_of
from reviewhub.web.review.acts import acts_offered
from reviewhub.web.review.consequences import Consequences
from reviewhub.web.review.decision_form import may_decide
from reviewhub.web.review.filters import Filters
from reviewhub.web.review.lines import Line, lines_of
from reviewhub.web.review.lists import SEES_CASES
from reviewhub.web.review.panel import PanelView
from reviewhub.web.review.parameters import rows_of
from reviewhub.web.review.timeline import Moment, moments_of
from reviewhub.web.review.why import reasons_for_a_person

FEW = 5
COMMENTS_SHOWN = 20
EVENTS_SHOWN = 14
RENEW_AFTER = timedelta(minutes=1)


class Surroundings:
    """What lies around a case. Each part reads a bounded number of rows, and only if the page asks for it."""

    def __init__(self, file: CaseFile) -> None:
        self.file, self.case, self.access = file, file.case, file.access

    @property
    def is_storm(self) -> bool:
        return is_storm(self.case)

    @property
    def past_truth(self) -> str | None:
        return Label.objects.filter(case_id=self.case.id).order_by("id").values_list("truth", flat=True).first()

    @property
    def may_take_goal_over(self) -> bool:
        return self.goal is not None and any(act == Act.TAKE_OVER for act, *_ in buttons_for(self.goal))

    @cached_property
    def goal(self) -> GoalFile | None:
        return GoalFile(self.access, self.case.label) if steward_of(self.file.work, self.case) else None

    @cached_property
    def held_count(self) -> int:
        return count_of(held_children(self.case))

    @property
    def held(self) -> list[Line]:
        return lines_of(self.access, (restrict(self.access) & held_children(self.case))[:FEW])

    @property
    def is_claimed(self) -> bool:
        return self.file.in_full and self.case.is_claimed(self.file.work.now)

    @property
    def is_expired(self) -> bool:
        return not self.case.closed_at and self.case.is_expired(self.file.work.now)

    @property
    def may_monitor(self) -> bool:
        return self.access.can(Ability.MONITOR, self.case.domain_id)

    @property
    def may_comment(self) -> bool:
        return self.file.in_full and self.access.can(Ability.TRIAGE, self.case.domain_id)

    @property
    def conditions(self) -> list[str]:
        decision = self.file.decisions[-1]
        return decision.qualifications if self.file.may_read_words_of(decision) else []

    @property
    def acts(self) -> list[HumanDecision]:
        return sorted(self.file.human_decisions, key=lambda act: act.pk)

    @property
    def parked_by(self) -> HumanDecision | None:
        asked = Choice.REQUEST_EVIDENCE if self.case.status == Status.WAITING_EVIDENCE else Choice.DEFER
        return next((act for act in self.acts[-1:] if act.choice == asked), None)

    @property
    def shows_people(self) -> bool:
        """Not if the notice at the top already tells of the only act."""
        case = self.case
        told = case.closed_at and case.decided_by in (act.person for act in self.acts)
        return len(self.acts) > bool(told or self.parked_by) or (case.terms.people > 1 and not case.closed_at)

    @property
    def seconds_between_polls(self) -> int:
        if self.case.status in (Status.OPEN, Status.DECIDED, *IN_SESSION):
            return 1
        return 15 if self.case.status in ENDED else 3

    @cached_property
    def lock(self) -> SubjectLock | None:
        return lock_over(self.file.work, self.case) if self.file.in_full else None

    @property
    def rules(self) -> list[Rule]:
        matched = self.case.terms.rules if self.file.in_full else ()
        return [rule for rule in self.case.policy.rules if rule.id in matched]

    @property
    def policy_errors(self) -> list[str]:
        if not (self.file.in_full and FAIL_CLOSED in self.case.terms.reasons):
            return []
        latest = PolicyDecision.objects.filter(case_id=self.case.id).order_by("-at").values_list("result", flat=True)
        return next((result["errors"] for result in latest[:FEW] if "errors" in result), [])

    @cached_property
    def attributes(self) -> list[tuple[str, str]]:
        signals = self.file.work.all(Signal, "id", self.case.signal_id) if self.file.in_full and not self.goal else []
        return rows_of({"params": signals[0].body.get("attributes", {})}) if signals else []

    @cached_property
    def signals(self) -> list[Signal]:
        if not self.file.in_full or self.case.signal_count < 2:
            return []
        return list(Signal.objects.filter(case=self.case).select_related("account").order_by("-received_at")[:FEW])

    @cached_property
    def dependencies(self) -> list[tuple[Dependency, Line | None]]:
        links = self.file.dependencies
        visible = restrict(self.access, with_own=True).filter(id__in=[link.on_id for link in links])
        lines = {line.case.id: line for line in lines_of(self.access, visible)}
        return [(link, lines.get(link.on_id)) for link in links]

    @cached_property
    def related(self) -> list[tuple[str, Line]]:
        case, visible = self.case, restrict(self.access).exclude(id=self.case.id)
        if not self.file.in_full:
            return []
        kin = {
            "Its incident": Q(id=case.incident_id) if case.incident_id else None,
            "Came before": Q(id=case.previous_id) if case.previous_id else None,
            "Came after": Q(previous=case) if case.closed_at else None,
            "Same subject": Q(subject=case.subject) if case.subject else None,
        }
        found: dict[Case, str] = {}
        for relation, wanted in kin.items():
            for other in visible.filter(wanted).order_by("-id")[:FEW] if wanted else ():
                found.setdefault(other, relation)
        return list(zip(found.values(), lines_of(self.access, found), strict=True))

    @cached_property
    def _latest_comments(self) -> list[Comment]:
        return list(Comment.objects.filter(case=self.case).order_by("-id")[: COMMENTS_SHOWN + 1])

    @property
    def comments(self) -> list[Comment]:
        return self._latest_comments[:COMMENTS_SHOWN][::-1] if self.file.in_full else []

    @property
    def has_older_comments(self) -> bool:
        return len(self._latest_comments) > COMMENTS_SHOWN

    @cached_property
    def timeline(self) -> list[Moment]:
        return moments_of(self.file.events(4 * EVENTS_SHOWN))[:EVENTS_SHOWN]


def _head(request: PageRequest, file: CaseFile) -> dict[str, Any]:
    around = Surroundings(file)
    return {"file": file, "case": file.case, "around": around, "acts": acts_offered(file), "filters": Filters(request)}


def case_context(request: PageRequest, file: CaseFile) -> dict[str, Any]:
    why = reasons_for_a_person(file)
    return _head(request, file) | {"panel": PanelView(file), "consequences": Consequences(file), "why": why}


def _keep_claim(request: PageRequest, file: CaseFile) -> CaseFile:
    """Looking at a case claims nothing. Choosing a decision does, and an open page renews it."""
    case = file.case
    if not may_decide(file) or case.status != Status.WAITING_HUMAN:
        return file
    is_mine = case.claimed_by_id == request.user.pk
    is_due = not case.is_claimed(file.work.now + CLAIM - RENEW_AFTER if is_mine else file.work.now)
    if is_due and (is_mine or "decision" in request.POST) and claim_case(request.access, case.label):
        return CaseFile.open(request.access, case.label)
    return file


@page(who=SEES_CASES, methods=POST)
def live(request: PageRequest, label: str) -> HttpResponse:
    """The page says what it shows. Under an open form nothing moves to a new revision until the person asks."""
    file = _keep_claim(request, CaseFile.open(request.access, label))
    case, shown = file.case, request.POST
    is_deciding = bool(shown.get("deciding"))
    if file.view < View.SENDER or (may_decide(file) and not is_deciding):
        return HttpResponseClientRefresh()
    if is_deciding and (shown.get("revision") != str(case.revision) or not may_decide(file)):
        return reswap(render(request, "review/case/changed.html", {"case": case}), "none")
    if shown.get("seen") == str(case.trail_length):
        return render(request, "review/case/head.html", _head(request, file) | {"is_deciding": is_deciding})
    return render(request, "review/case/live.html", case_context(request, file) | {"is_deciding": is_deciding})


class CommentText(Sent):
    text: Reason = ""


@page(who=(Ability.TRIAGE,), methods=POST)
def comment(request: PageRequest, label: str) -> HttpResponse:
    text = read_shape(CommentText, {"text": request.POST.get("text")}).text
    file = CaseFile(request.access, add_comment(request.access, label, text))
    if request.htmx:
        return render(request, "review/case/comments.html", {"case": file.case, "around": Surroundings(file)})
    return redirect(reverse("case", args=[file.case.label]) + "#comments")
