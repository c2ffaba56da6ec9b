from collections import Counter

import pytest
from django.utils import timezone

from cases.models import TrailStep
from reviewhub.metrics import counting
from reviewhub.metrics.measures import MEASURES, band_of, middle_of
from reviewhub.metrics.models import Bookmark, CaseFigures, Tally
from reviewhub.metrics.periods import EVER, PERIODS
from reviewhub.metrics.reading import Figures, Scope
from tests.support import trouble


@pytest.fixture(autouse=True)
def domains(hub):
    trouble.two_domains(hub)


def figures(hub, period="24h", domain=""):
    return Figures.of(Scope(hub.operator.access, domain), PERIODS[period], timezone.now())


def tallies():
    return {key: sums for key, sums in Tally.objects.exclude(step=EVER).values_list("id", "sums") if sums}


def a_busy_week(hub):
    trouble.note(hub)
    late = trouble.refund(hub, "order:late")
    hub.wait(days=2)
    hub.reviewer.decide(late, "REJECT", reason_code="WRONG")
    trouble.approved_refund(hub, domain="other")
    hub.wait(hours=3)
    hub.submitter.ok(f"review-cases/{late}/appeal", reason="Look again.")
    hub.submitter.ok(f"review-cases/{trouble.refund(hub, 'order:withdrawn')}/cancel")
    trouble.quarantined(hub, trouble.refund(hub, "order:forged"))


def test_a_case_moves_from_one_figure_to_the_next_and_is_never_in_both(hub):
    case_id = trouble.refund(hub)
    assert +figures(hub).open_now == {"with_people": 1, hub.reviewer.case(case_id)["priority"]: 1}

    hub.jump(minutes=10)
    hub.reviewer.decide(case_id)
    hub.run()
    after = figures(hub)
    assert not +after.open_now
    assert [after.total[name] for name in ("opened", "decided", "by_people", "alone")] == [1, 1, 1, 0]
    assert after.seconds_to_decide(0.5) == pytest.approx(600, rel=0.1)
    assert (after.total["calls"], after.total["microdollars"]) == (2, 20_000)


def test_depth_is_known_for_each_past_hour(hub):
    first = trouble.refund(hub)
    hub.wait(hours=1)
    trouble.refund(hub, "order:2")
    hub.wait(minutes=61)
    hub.reviewer.decide(first)
    hub.run()
    counted = figures(hub)
    depths = [sum(column) for column in zip(*(counted.depth(f"P{level}") for level in range(5)), strict=True)]
    assert depths[-4:] == [0, 1, 2, 1]


def test_a_miss_is_counted_once_and_stays_counted_after_a_deferral(hub):
    case_id = trouble.refund(hub)
    hub.wait(days=2)
    hub.wait(days=2)
    assert hub.reviewer.decide(case_id, "DEFER", wake_on="evidence").status_code == 201
    hub.run()
    assert figures(hub, "7d").total["missed"] == 1


def test_a_case_decided_late_while_the_timers_were_down_is_a_miss(hub):
    case_id = trouble.refund(hub)
    hub.jump(days=2)
    hub.reviewer.decide(case_id)
    hub.run()
    assert figures(hub, "7d").total["missed"] == 1


def test_a_quarantine_takes_a_case_out_of_every_figure_until_it_is_lifted(hub):
    trouble.quarantined(hub, trouble.refund(hub))
    assert tallies() == {}
    hub.authority.ok(f"quarantines/{hub.authority.get('quarantines').data['results'][0]['id']}/lift", reason="Sound.")
    hub.run()
    assert figures(hub).total["opened"] == 1


def test_a_recompute_is_not_a_case(hub):
    case_id = trouble.note(hub)
    before = tallies()
    assert hub.auditor.post(f"review-cases/{case_id}/recompute").status_code == 202
    hub.run()
    assert tallies() == before


def test_counting_old_history_in_small_batches_gives_what_counting_it_live_gave(hub, monkeypatch):
    a_busy_week(hub)
    live = tallies()
    for model in (Tally, CaseFigures, Bookmark):
        model.objects.all().delete()
    assert counting.uncounted_since() == TrailStep.objects.earliest("id").at

    monkeypatch.setattr(counting, "AT_ONCE", 7)
    hub.run(hub.timers)
    assert (tallies(), counting.uncounted_since()) == (live, None)


@pytest.mark.parametrize("period", PERIODS)
def test_each_figure_is_the_length_of_its_list(hub, period):
    a_busy_week(hub)
    scope, counted = Scope(hub.operator.access), figures(hub, period)
    listed = {name: scope.counted_in(measure, min(counted.steps)).count() for name, measure in MEASURES.items()}
    sums = {
        name: counted.open_now if measure.moment == "open_since" else counted.total
        for name, measure in MEASURES.items()
    }
    assert listed == {name: sums[name][name] for name in MEASURES}
    assert Counter(listed).total() > 3


def test_an_event_that_commits_after_a_later_one_is_still_counted(hub):
    slow, _ = (hub.submitter.send(statement=text) for text in ("Slow.", "Quick."))
    uncommitted = list(TrailStep.objects.filter(case_id=slow.removeprefix("RC-")))
    TrailStep.objects.filter(id__in=[event.id for event in uncommitted]).delete()
    counting.count_new_events()
    assert figures(hub).total["opened"] == 1

    TrailStep.objects.bulk_create(uncommitted)
    counting.count_new_events()
    assert figures(hub).total["opened"] == 2
    hub.jump(minutes=11)
    counting.count_new_events()
    assert Bookmark.objects.get().gaps == []


@pytest.mark.parametrize("seconds", [0.1, 0.73, 41, 3600, 86400 * 30])
def test_a_band_stands_for_its_times_to_within_a_tenth(seconds):
    assert middle_of(band_of(seconds)) == pytest.approx(seconds, rel=0.1)
