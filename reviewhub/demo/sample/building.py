"""Makes the sample workspace in an empty installation."""

from datetime import timedelta
from functools import partial

import time_machine
from django.db import transaction
from django.utils import timezone

from cases.calibration.refitting import refit_calibrations
from cases.domain_state import begin_incident, end_incident
from cases.incidents import finish_recoveries
from cases.recompute import recompute_recent
from policies.access import EVERYWHERE, Access, set_role
from policies.roles import Role
from reviewers.health import open_breaker
from reviewhub.core.accounts import create_account
from reviewhub.core.changes import COMMAND_LINE
from reviewhub.demo import roster
from reviewhub.demo.sample.agents import Agents
from reviewhub.demo.sample.archive import Archive
from reviewhub.demo.sample.goals import Goals
from reviewhub.demo.sample.helpdesk import Helpdesk
from reviewhub.demo.sample.policy_changes import CASUALTY_FIGURES, LARGE_REFUNDS, SMALL_REFUNDS, Policies
from reviewhub.demo.sample.routine import Routine
from reviewhub.demo.sample.stage import Stage
from reviewhub.demo.sample.stories import Stories
from reviewhub.demo.sample.texts import read_sample
from reviewhub.people.grants import add_member, create_group, grant_role

HISTORY = timedelta(days=21)
# Long enough for the latest of the everyday cases to have been decided.
ROUTINE_ENDS = timedelta(minutes=90)
PROGRAMS = (
    *("support-agent", "billing-agent", "cleanup-agent", "on-call-agent"),
    *("taxonomy-bot", "graph-builder", "event-resolver", "feed-reader", "crawler"),
)


def _accounts() -> dict[str, Access]:
    accounts = {}
    for name, role in (roster.PEOPLE | dict.fromkeys(PROGRAMS, Role.SUBMITTER)).items():
        account = create_account(COMMAND_LINE, name, program=role == Role.SUBMITTER)
        set_role(COMMAND_LINE, account, role)
        accounts[name] = Access.of(account)
    admin = accounts["admin"]
    desk = create_group(admin, "review-desk")
    grant_role(admin, desk, Role.REVIEWER, EVERYWHERE)
    for name in ("reviewer", "second-reviewer"):
        add_member(admin, desk, name)
    return accounts


def build_sample(address: str) -> dict[int, str]:
    """Returns the case of each scenario. It moves the whole process's clock, so nothing else may be running."""
    today = timezone.now()
    with time_machine.travel(today - HISTORY) as clock:
        with transaction.atomic():
            accounts = _accounts()
        roster.seat(address)
        policies = Policies(accounts["admin"], [*read_sample("domains"), read_sample("archive")["pack"]])
        stage = Stage(accounts, clock.move_to)
        routine, stories = Routine(stage), Stories(stage, today)
        routine.plan(today - HISTORY, today - ROUTINE_ENDS)
        stories.plan()
        Archive(stage).plan(today)
        Goals(stage).plan(today)
        Agents(stage, today).plan()
        Helpdesk(stage).plan(today)
        cut_off = partial(open_breaker, accounts["operator"], f"{roster.SCRIPTED}e", "It timed out ten times in a row.")
        in_operations = (accounts["operator"], "operations")
        for ago, step in (
            (timedelta(days=10), partial(policies.add_rule, "payments", LARGE_REFUNDS)),
            (timedelta(days=6, minutes=50), partial(begin_incident, *in_operations, "Monitoring reports stale data.")),
            (timedelta(days=6, minutes=1), partial(end_incident, *in_operations, "Monitoring is current again.")),
            (timedelta(days=6), stage.deliver),
            (timedelta(days=6), finish_recoveries),
            (timedelta(days=5), partial(recompute_recent, *in_operations, 8)),
            (timedelta(days=5), stage.review),
            (timedelta(days=2, hours=3), routine.mislead_an_auditor),
            (timedelta(hours=9), routine.lose_a_reviewer),
            (timedelta(hours=8, minutes=48), cut_off),
            (timedelta(hours=5), partial(policies.add_rule, "newsroom", CASUALTY_FIGURES)),
            (timedelta(minutes=38), stories.storm),
            (timedelta(seconds=30), policies.go_live),
            (timedelta(seconds=25), partial(policies.propose_rule, accounts["reviewer"], "payments", SMALL_REFUNDS)),
        ):
            stage.at(today - ago, step)
        for days in range(1, HISTORY.days, 3):
            stage.at(today - timedelta(days=days), refit_calibrations)
        stage.play_until(today - timedelta(seconds=20))
    return stories.scenarios
