import pytest
from django.db import connection

from cases.models import Case
from cases.vocabulary import id_of
from reviewhub.core.errors import Problem
from tests.support.hub import effect
from tests.support.steps import EMAIL, NOTE, act, decided, waiting

pytestmark = pytest.mark.tampers
CASE = "UPDATE cases_case SET {} WHERE id = %s"
TAMPERINGS = [
    *(
        f"UPDATE {table} SET {change} WHERE case_id = %s"
        for table, change in [
            ("cases_trailstep", "actor = 'someone'"),
            ("cases_trailstep", "data = '[]'"),
            ("cases_trailstep", "data = replace(data, 'APPROVED', 'REJECTED')"),
            ("cases_trailstep", "kinds = replace(kinds, 'resolved', 'reopened')"),
            ("cases_trailstep", r"kinds = replace(kinds, '.', '\u002e')"),
            ("cases_trailstep", "seals = link"),
            ("cases_trailstep", "data = 'not JSON'"),
            ("cases_trailstep", "at = '2029-01-01 00:00:00'"),
            ("cases_signal", """body = '{"statement": "Other."}'"""),
            ("policies_policydecision", "action = 'IGNORE'"),
            ("cases_evidence", "text = 'Other.'"),
            ("cases_evidence", "text = '', source = '', erased = true"),
            ("cases_revision", "terms = '{}'"),
            ("cases_call", "verdict = 'oppose'"),
            ("cases_humandecision", "person = 'someone'"),
            ("cases_decision", "outcome = 'REJECTED'"),
            ("cases_decision", "effects = '[]'"),
            ("effects_effect", "target = 'order:2'"),
            ("effects_effect", "status = 'released'"),
            ("effects_effect", "redeemed_by = ''"),
            ("effects_attempt", "result = 'refused'"),
        ]
    ),
    *(
        f"DELETE FROM {table} WHERE case_id = %s{which}"
        for table, which in [
            ("cases_trailstep", " AND kinds LIKE '%%review.started%%'"),
            ("cases_trailstep", " AND kinds LIKE '%%review_case.resolved%%'"),
            ("cases_trailstep", ""),
            *((name, "") for name in ("cases_evidence", "cases_call", "cases_decision", "effects_attempt")),
        ]
    ),
    *map(
        CASE.format,
        [
            *("statement = 'Other.'", "subject = 'other'", "domain_id = 'default'", "effects = '[]'", "risk = 'R0'"),
            *("outcome = 'REJECTED'", "decided_by = 'someone'", "terms_document = '[]'"),
            """answers = '[{"name": "someone", "approves": true, "authority": true}]'""",
        ],
    ),
]


def finished_case(hub):
    case_id = decided(hub, NOTE, EMAIL, subject="order:1", evidence=[{"source": "courier", "text": "Lost."}])
    act(hub.submitter, case_id, "redeem", **EMAIL, attempt="one")
    act(hub.submitter, case_id, "result", status="committed")
    hub.run()
    return case_id


def execute(statement, *parameters):
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        assert cursor.rowcount, statement


def named_by(command, *arguments):
    with pytest.raises(Problem) as failure:
        command("audit", "verify", *arguments)
    return {line.partition(":")[0] for line in failure.value.detail.splitlines()}


def test_verify_names_every_case_that_was_tampered_with_and_no_other(hub, command):
    hub.configure(["first"])
    victims = {finished_case(hub): statement for statement in TAMPERINGS}
    waiting(hub, effect("purge"))
    assert f"all {len(victims) + 1} cases are intact" in command("audit", "verify")
    for case_id, statement in victims.items():
        execute(statement, id_of(case_id))
    named = named_by(command)
    assert [statement for case_id, statement in victims.items() if case_id not in named] == []
    assert named == victims.keys()


def test_a_trail_cannot_be_made_without_the_key(hub, command, settings):
    hub.configure()
    sound, key = waiting(hub), settings.SECRET_KEY
    settings.SECRET_KEY = "another key"
    forged = waiting(hub)
    settings.SECRET_KEY = key
    assert named_by(command) == {forged} != {sound}


def test_only_a_checkpoint_shows_a_deleted_case_or_a_neatly_cut_tail(hub, command, tmp_path):
    hub.configure()
    deleted, cut, growing = (hub.submitter.send(statement="Asked.") for _ in range(3))
    older_head = Case.objects.get(id=id_of(cut)).trail_head
    act(hub.reviewer, cut, "assign", to="reviewer")
    checkpoint = tmp_path / "checkpoint.json"
    command("audit", "checkpoint", checkpoint)
    hub.reviewer.decide(growing)
    assert "intact" in command("audit", "verify", "--checkpoint", checkpoint)

    for table in ("cases_trailstep", "cases_revision", "cases_signal", "policies_policydecision"):
        execute(f"DELETE FROM {table} WHERE case_id = %s", id_of(deleted))
    execute("DELETE FROM cases_case WHERE id = %s", id_of(deleted))
    execute("DELETE FROM cases_trailstep WHERE case_id = %s AND number = 3", id_of(cut))
    head = "(SELECT link FROM cases_trailstep WHERE case_id = cases_case.id AND number = 1)"
    execute(CASE.format(f"trail_length = 2, trail_head = {head}"), id_of(cut))
    assert named_by(command) == {cut}, "the database alone does not hold an earlier head"
    execute(CASE.format("trail_head = %s"), bytes.fromhex(older_head), id_of(cut))
    assert "intact" in command("audit", "verify")
    assert named_by(command, "--checkpoint", checkpoint) == {deleted, cut}


def test_a_checkpoint_that_is_altered_or_missing_is_refused(hub, command, tmp_path):
    hub.submitter.send(domain="default", statement="Asked.")
    checkpoint = tmp_path / "checkpoint.json"
    with pytest.raises(Problem, match="No such file"):
        command("audit", "verify", "--checkpoint", checkpoint)
    command("audit", "checkpoint", checkpoint)
    for text in (checkpoint.read_text().replace(",2,", ",1,"), "[]", "text"):
        checkpoint.write_text(text)
        with pytest.raises(Problem, match="not a checkpoint"):
            command("audit", "verify", "--checkpoint", checkpoint)
