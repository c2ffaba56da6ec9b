import pytest

from cases.models import Case, Quarantine, SubjectLock
from effects.models import Effect
from effects.webhooks import Result
from policies.models import Domain
from reviewers.models import Reviewer
from reviewhub.core.models import Change
from tests.support import trouble

WHY = "I checked with the ledger's owners."


@pytest.fixture
def operator(hub, pages_of):
    trouble.two_domains(hub, storm={"cases": 3, "within": 60})
    return pages_of(hub.operator)


def stopped():
    return list(Domain.objects.exclude(stop_reason="").values_list("id", flat=True))


def test_a_stop_holds_effects_is_announced_to_reviewers_and_can_be_lifted(hub, operator, reviewer):
    assert operator.post("/operations/stop", domain="work", reason="<b>Wrong</b> amounts.").status_code == 302
    trouble.approved_refund(hub)
    assert (stopped(), hub.deliveries) == (["work"], [])
    queue = reviewer.read("/queue/")
    assert "Emergency stop in work" in queue
    assert "&lt;b&gt;Wrong" in queue
    assert "Lift the stop" not in queue

    operator.post("/operations/stop/work/lift", reason=WHY)
    hub.run()
    assert (stopped(), len(hub.deliveries)) == ([], 1)


def test_stopping_everything_reaches_only_ones_own_domains(hub, operator, pages_of):
    local = pages_of(hub.account("local", "operator", domains=["work", "default"]))
    assert "valid choice" in local.post("/operations/stop", domain="other", reason=WHY).text
    local.post("/operations/stop", domain="*", reason=WHY)
    assert stopped() == ["default", "work"]
    assert "Emergency stop in" not in pages_of(hub.account("far", "reviewer", domains=["other"])).read("/queue/")


def test_stops_with_one_reason_share_a_banner(operator):
    operator.post("/operations/stop", domain="other", reason="Another.")
    operator.post("/operations/stop", domain="*", reason=WHY)
    page = operator.read("/operations")
    assert page.count("Emergency stop in") == 2
    assert "Emergency stop in default, work." in page
    assert all(f"/operations/stop/{name}/lift" in page for name in ("default", "other", "work"))


def test_nothing_is_changed_without_a_reason(operator):
    assert "required" in operator.post("/operations/stop", domain="work", reason=" ").text
    assert stopped() == []


@pytest.mark.parametrize(
    "path",
    [
        *("/operations/stop", "/operations/stop/work/lift", "/operations/breakers/first", "/incidents/declare"),
        *("/incidents/declared/work/end", "/quarantines/new", "/quarantines/1/lift", "/quarantines/locks/1/lift"),
    ],
)
def test_an_auditor_changes_nothing(hub, operator, pages_of, path):
    assert pages_of(hub.auditor).post(path, domain="work", reason=WHY).status_code == 403


def test_an_operator_opens_a_breaker(hub, operator):
    assert "/operations/breakers/first" in operator.read("/operations")
    operator.post("/operations/breakers/first", reason="It invents citations.")
    assert Reviewer.objects.get(id="first").health == "open"
    page = operator.read("/operations")
    assert "It invents citations." in page
    assert "/operations/breakers/first" not in page


def test_a_failed_effect_is_retried_under_its_key(hub, operator):
    effect = trouble.undelivered(hub, Result.REFUSED)
    assert effect.key in operator.read("/effects")
    operator.post(f"/effects/{effect.key}", finding="retry", reason=WHY)
    hub.run()
    assert [sent["key"] for sent in hub.deliveries] == [effect.key] * 2
    attempts = operator.get(f"/effects/{effect.key}").context["attempts"]
    assert [attempt.result for attempt in attempts] == ["delivered", "released", "refused"]
    assert effect.key not in operator.read("/effects")
    assert effect.key in operator.read("/effects/all", status="committed", target=effect.target)
    assert effect.key not in operator.read("/effects/all", status="failed")


@pytest.mark.parametrize("finding", ["committed", "failed"])
def test_an_unknown_effect_is_reconciled_once_and_only_by_an_operator(hub, operator, pages_of, finding):
    path = f"/effects/{trouble.undelivered(hub).key}"
    assert "may not act as an operator" in pages_of(hub.auditor).post(path, finding=finding, reason=WHY).text
    assert operator.post(path, finding=finding, reason=WHY).status_code == 302
    again = operator.post(path, finding="retry", reason="A second thought.").text
    assert "needs no operator" in again
    assert "A second thought." in again
    assert (Effect.objects.get().status, len(hub.deliveries)) == (finding, 1)


def test_an_incident_is_declared_ended_and_reported_to_its_own_operators(hub, operator, pages_of):
    operator.post("/incidents/declare", domain="work", reason="The feed is corrupt.")
    trouble.note(hub)
    assert hub.deliveries == []
    hub.jump(minutes=30)
    operator.post("/incidents/declared/work/end", reason=WHY)
    hub.run()

    path = f"/incidents/reports/{Change.objects.get(kind='incident.report').id}"
    assert path in operator.read("/incidents")
    report = operator.read(path)
    assert all(text in report for text in ("The feed is corrupt.", "<strong>30 min", "opened<strong>1<", WHY[:14]))
    assert len(hub.deliveries) == 1
    stranger = pages_of(hub.account("far", "operator", domains=["other"]))
    assert stranger.get(path).status_code == 404
    assert "corrupt" not in stranger.read("/incidents")


@pytest.mark.parametrize(("action", "cancelled"), [("release", 0), ("dismiss", 4)])
def test_a_storm_is_sampled_and_then_released_or_dismissed(hub, operator, action, cancelled):
    path = f"/incidents/storms/{trouble.storm(hub, 6)}"
    assert path in operator.read("/operations")
    assert "6 held" in operator.read("/incidents")

    operator.post(path, action="sample", size=2)
    context = operator.get(path).context
    assert (context["held"], context["others"]) == (4, 2)
    assert "Give a reason" in operator.post(path, action=action, size=2).text
    operator.post(path, action=action, size=2, reason=WHY)
    hub.run()
    assert (operator.get(path).context["held"], Case.objects.filter(status="CANCELLED").count()) == (0, cancelled)
    assert path not in operator.read("/operations")


def test_a_quarantine_is_imposed_shared_and_lifted(hub, operator, reviewer, pages_of):
    case_id, authority = trouble.refund(hub, source="shady.example"), pages_of(hub.authority)
    operator.post("/quarantines/new", domain="work", scope="source", value="shady.example", reason=WHY)
    path = f"/quarantines/{Quarantine.objects.get().id}"
    assert (operator.get(path).status_code, reviewer.get(path).status_code) == (404, 404)
    assert case_id in authority.read(path)

    assert "no account or group" in authority.post(path, to="nobody").text
    authority.post(path, to="reviewer")
    assert "Stop sharing" in authority.read(path)
    assert case_id in reviewer.read(path)
    assert "may not act as an authority" in reviewer.post(path, to="operator").text
    authority.post(path, to="reviewer", withdraw="true")
    assert reviewer.get(path).status_code == 404

    authority.post(f"{path}/lift", reason="It is genuine.")
    assert "It is genuine." in authority.read("/quarantines", lifted="")
    assert hub.reviewer.case(case_id)["status"] != "QUARANTINED"


def test_an_authority_unlocks_a_subject(hub, operator, pages_of):
    trouble.locked(hub, "order:7")
    path, authority = f"/quarantines/locks/{SubjectLock.objects.get().id}/lift", pages_of(hub.authority)
    assert path in authority.read("/quarantines/locks")
    assert path not in operator.read("/quarantines/locks")
    assert pages_of(hub.account("far", "authority", domains=["other"])).get(path).status_code == 404
    authority.post(path, reason=WHY)
    assert "order:7" not in authority.read("/quarantines/locks")
