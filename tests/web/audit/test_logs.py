from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from cases.models import Case, Decision
from effects.models import Effect
from policies.models import PolicyDecision
from reviewhub.core.models import Change, User
from reviewhub.web.audit import searching
from reviewhub.web.audit import site as audit_site
from reviewhub.web.audit.logs import site
from tests.support import trouble

CASES, DECISIONS, REVIEWS, EVENTS, ACTS = (
    f"/admin/cases/{name}/" for name in ("case", "decision", "call", "trailstep", "humandecision")
)
OF_CASES = [log for log in site.logs if log.model is not Change]


@pytest.fixture
def auditor(hub, pages_of):
    trouble.two_domains(hub)
    return pages_of(hub.auditor)


def rows(pages, path, **query):
    return pages.get(path, **query).context["cl"].result_list


def cases_in(pages, path, **query):
    return {f"RC-{getattr(row, 'case_id', row.pk)}" for row in rows(pages, path, **query)}


def test_the_role_opens_it_and_being_staff_or_a_superuser_does_not(hub, auditor, pages_of):
    paths = ["/admin/", *(log.address() for log in site.logs)]
    User.objects.filter(id=hub.admin.account.id).update(is_staff=True, is_superuser=True)
    assert {pages_of(hub.admin).get(path).status_code for path in paths} == {403}
    assert {auditor.get(path).status_code for path in paths} == {200}


def test_nothing_can_be_written_and_no_other_app_has_pages(hub, auditor):
    trouble.approved_refund(hub)
    for log in site.logs:
        row = log.model.objects.first()
        assert auditor.get(log.address(row)).status_code == 200
        assert {auditor.post(path).status_code for path in (log.address(), log.address(row))} == {405}
        others = [f"{log.address()}add/", *(f"{log.address()}{row.pk}/{page}/" for page in ("delete", "history"))]
        assert {auditor.get(path).status_code for path in others} == {404}
    for path in ("auth/group/", "core/user/", "account/emailaddress/", "autocomplete/", "password_change/", "r/1/1/"):
        assert auditor.get(f"/admin/{path}").status_code == 404


def test_an_auditor_of_one_domain_finds_nothing_of_another(hub, auditor, pages_of):
    own, foreign = trouble.approved_refund(hub), trouble.approved_refund(hub, "order:2", domain="other")
    caller = hub.account("local", "auditor", domains=["work"])
    hub.grant(caller, "admin")
    local = pages_of(caller)

    for log in OF_CASES:
        assert cases_in(auditor, log.address()) == {own, foreign}
        assert cases_in(local, log.address()) == cases_in(local, log.address(), case__domain_id="other") == {own}
        assert rows(local, log.address(), q=foreign) == []
        assert cases_in(local, log.address(), domain="other") <= {own}
        assert local.get(log.address(rows(auditor, log.address(), q=foreign)[0])).status_code == 404
        assert 'value="other"' not in local.read(log.address())
    assert {change.domain for change in rows(local, "/admin/core/change/")} == {"work"}
    assert {count for _, count, _ in local.get("/admin/", q=foreign).context["found"]} == {0}


def test_an_auditor_reads_quarantined_cases_but_no_recompute(hub, auditor):
    held, decided = trouble.quarantined(hub, trouble.refund(hub)), trouble.note(hub)
    hub.auditor.post(f"review-cases/{decided}/recompute")
    hub.run()
    assert cases_in(auditor, CASES) == cases_in(auditor, REVIEWS) == {held, decided}


def test_every_log_finds_by_case_decision_id_subject_and_effect(hub, auditor):
    wanted = trouble.approved_refund(hub, subject="訂單:七")
    trouble.approved_refund(hub, "order:2")
    logged = PolicyDecision.objects.get(case_id=wanted.removeprefix("RC-"))
    for text in (wanted.lower(), logged.id, "訂單:七", "order:1", Effect.objects.get(target="order:1").key):
        assert [cases_in(auditor, log.address(), q=text) for log in OF_CASES] == [{wanted}] * len(OF_CASES)


def test_a_person_is_found_by_their_whole_name_even_among_several(hub, auditor):
    alone = trouble.approved_refund(hub)
    grave = hub.review(effects=[{"action": "purge"}])["id"]
    for person in (hub.second_reviewer, hub.authority):
        assert person.decide(grave).status_code == 201
    for path in (CASES, DECISIONS, ACTS, EVENTS):
        found = [cases_in(auditor, path, person=name) for name in ("reviewer", "second-reviewer", "authority")]
        assert found == [{alone}, {grave}, {grave}]


def test_dates_are_days_in_the_readers_zone(hub, auditor, monkeypatch):
    monkeypatch.setattr(searching, "FEWEST_BETWEEN_PROBES", 1)
    days = []
    for number in range(4):
        days.append(trouble.approved_refund(hub, f"order:{number}"))
        hub.jump(days=1)
    for log in OF_CASES:
        assert cases_in(auditor, log.address(), since="2030-01-03", until="2030-01-04") == set(days[1:3])
        assert cases_in(auditor, log.address(), until="2600-01-01") == set(days)
    auditor.client.cookies["reviewhub_zone"] = "Pacific/Auckland"
    assert cases_in(auditor, DECISIONS, until="2030-01-03") == {days[0]}
    assert "3 Jan 2030, 01:00:" in auditor.read(DECISIONS)


def test_a_search_by_date_reads_only_a_stretch_of_ids_even_if_the_clock_was_set_back(hub, monkeypatch):
    monkeypatch.setattr(searching, "FEWEST_BETWEEN_PROBES", 1)
    start = timezone.now() + timedelta(days=1)
    days = [0, 1, 2, 5, 3, 4, 5, 6, 7, 8, 9]
    Change.objects.all().delete()
    Change.objects.bulk_create(Change(id=pk, at=start + timedelta(days=day)) for pk, day in enumerate(days, 1))
    fifth = start + timedelta(days=5)
    stretch = Change.objects.filter(searching.ids_around(Change, "at", fifth, fifth)).order_by("id")
    assert [(change.at - start).days for change in stretch] == [5, 3, 4, 5]


def test_an_auditor_who_may_also_answer_does_not_see_a_hidden_panel(hub, auditor, pages_of):
    trouble.two_domains(hub, audit_rate=1)
    case_id = trouble.refund(hub)
    both = pages_of(hub.account("both", "auditor", "reviewer"))
    page = f"{CASES}{Case.objects.get().id}/change/"
    assert (len(rows(auditor, REVIEWS)), "Unanimous" in auditor.read(page)) == (2, True)
    assert (rows(both, REVIEWS), "Unanimous" in both.read(page)) == ([], False)
    for reader, is_shown in ((auditor, True), (both, False)):
        assert any("round.closed" in step.kinds for step in rows(reader, EVENTS)) == is_shown
        assert bool(rows(reader, EVENTS, kind="round.closed")) == is_shown
    assert "supports" not in both.read(f"/cases/{case_id}/replay/")


def test_the_answers_of_a_human_panel_stay_sealed_until_it_has_decided(hub, auditor):
    trouble.two_domains(hub, reviews={"default": {"strategy": "human_panel", "people": 2}})
    case_id = trouble.refund(hub)
    hub.reviewer.decide(case_id)
    assert rows(auditor, ACTS) == rows(auditor, EVENTS, person="reviewer") == []
    hub.second_reviewer.decide(case_id)
    assert len(rows(auditor, ACTS)) == 2


def test_a_step_names_the_event_that_each_fact_belongs_to_and_parts_its_seals(hub, auditor):
    trouble.refund(hub)
    first = rows(auditor, EVENTS)[-1]
    page = auditor.read(f"{EVENTS}{first.id}/change/")
    assert all(f"{event.number} {event.kind}" in page for event in first.events)
    assert f"{first.seals[:24]} {first.seals[24:48]}" in page


def test_what_others_wrote_stays_text(hub, auditor):
    trouble.approved_refund(hub, "<script>\u202e", statement="<script>\u202e")
    for path in (CASES, f"{CASES}{Case.objects.get().id}/change/", f"{DECISIONS}{Decision.objects.get().id}/change/"):
        page = auditor.read(path)
        assert ("&lt;script&gt;" in page, "<script>" in page, "\u202e" in page) == (True, False, False)


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("?since=yesterday", 400),
        ("?since=0001-01-01&until=9999-12-31", 200),
        ("?after=x", 400),
        ("?o=1.9&p=7&all=&_facets=1&_popup=1&_to_field=x&submitter__password__startswith=a", 200),
        ("x/change/", 404),
        ("99999999999999999999/change/", 404),
    ],
)
def test_an_odd_address_is_ignored_or_refused_in_words(auditor, address, status):
    assert auditor.client.get(CASES + address).status_code == status


def test_a_search_by_person_in_stretches_finds_what_a_whole_one_does(hub, auditor, monkeypatch):
    def found_in(log, person):
        found, path = [], f"{log.address()}?person={person}"
        while path:
            listing = auditor.get(path).context["cl"]
            found, path = found + [row.pk for row in listing.result_list], listing.page.next or listing.page.further
        return found

    def everything():
        return {(log.title, person): found_in(log, person) for log in site.logs for person in ("reviewer", "submitter")}

    for target in "abc":
        trouble.approved_refund(hub, f"order:{target}")
    whole = everything()
    assert "so far" not in auditor.read("/admin/", person="reviewer")
    monkeypatch.setattr(audit_site, "SEARCHED_AT_ONCE", 2)

    assert everything() == whole
    assert len(whole["Cases", "reviewer"]) == len(whole["Policy decisions", "submitter"]) == 3
    assert "none so far" in auditor.read("/admin/", person="nobody")
    assert "No case this recent matches" in auditor.read(CASES, person="nobody")


def test_lists_page_by_cursor_with_a_fixed_number_of_queries(hub, auditor):
    def counts_after(targets):
        for target in targets:
            trouble.approved_refund(hub, f"order:{target}")
        counted = {}
        for log in site.logs:
            with CaptureQueriesContext(connection) as queries:
                page = auditor.get(log.address()).context["cl"].page
            counted[log.model.__name__] = len(queries) - bool(page.next)  # Only a long list is counted.
        return counted

    pinned = {log.model.__name__: 6 for log in site.logs} | {"Attempt": 7}
    assert counts_after("a") == pinned
    assert counts_after("bcdefghij") == pinned
    first = auditor.get(EVENTS).context["cl"]
    second = auditor.client.get(first.page.next).context["cl"]
    assert len({event.id for event in (*first.result_list, *second.result_list)}) == first.result_count > 50
