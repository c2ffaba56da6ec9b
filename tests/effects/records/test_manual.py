import re

import pytest

from policies.domains import policy_at
from policies.records import RecordPolicy
from reviewhub.core import stretches
from reviewhub_client import Problem, ReviewHub
from tests.support.programs import CHECKOUT


def example(language):
    return re.search(rf"```{language}\n(.+?)```", (CHECKOUT / "docs" / "records.md").read_text(), re.DOTALL)[1]


def test_the_manuals_example_runs(hub, live_server):
    names = {"URL": live_server.url, "AGENT_TOKEN": hub.agent.token, "REVIEWER_TOKEN": hub.reviewer.token}
    exec(example("python"), names)
    assert hub.auditor.case(names["disputed"].case_id)["statement"].startswith("This is false")


def test_the_manuals_policy_loads_and_shows_the_defaults(hub):
    hub.apply(example("yaml"))
    assert policy_at("history@1").pack.records.model_dump() == RecordPolicy().model_dump()


def test_the_client_asks_for_every_change(hub, live_server):
    records = ReviewHub(live_server.url, hub.submitter.token).records

    def approved(asked):
        assert hub.authority.decide(asked.case_id).status_code == 201
        hub.run()
        return records.get(asked.id)

    one, two = (approved(records.submit(text, subject="tower", valid_from="2020-01-01")) for text in ("One.", "Two."))
    with pytest.raises(Problem, match=one.id):
        records.submit("ONE", valid_from="2020-01-01")
    first = records.list(limit=1)
    assert [page.results[0].id for page in (first, records.list(after=first))] == [two.id, one.id]
    one = approved(records.qualify(one, "Roughly."))
    assert approved(records.merge(two, into=one)).superseded_by == [one.id]
    three, four = map(records.get, approved(records.split(records.get(one.id), ["Three.", "Four."])).superseded_by)
    newer = records.get(approved(records.supersede(three, "Five.", subject="five")).superseded_by[0])
    newer = approved(records.retract(newer, "It is wrong."))
    hub.jump(days=2)
    again = records.resubmit(newer, evidence=[{"text": "It is right."}])
    assert (again.status, again.statement, again.subject, four.status) == ("candidate", "Five.", "five", "asserted")


def test_the_client_reads_on_through_stretches_that_hold_no_match(hub, live_server, monkeypatch):
    monkeypatch.setattr(stretches, "SEARCHED_AT_ONCE", 1)
    hub.configure()
    records = ReviewHub(live_server.url, hub.submitter.token).records
    oldest, *_ = [records.submit(statement) for statement in ("A needle.", "Some hay.", "Some straw.")]

    assert [record.id for record in records.list(q="needle", status="all").results] == [oldest.id]
