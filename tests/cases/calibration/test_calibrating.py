import io
import itertools

import numpy as np
import pytest
from django.utils import timezone

from cases.calibration import reading
from cases.calibration.judged import judged_cases
from cases.models import Case
from reviewers.autonomy.calibration import Calibration
from reviewers.models import StoredCalibration
from reviewhub.importing.importer import import_file, importer_access
from reviewhub.importing.reading import Options
from tests.support import trouble
from tests.support.browser import signed_in
from tests.support.hub import OPPOSE, SUPPORT, effect, scripted
from tests.support.labelling import judge


def as_people_will(brief):
    return OPPOSE if "oppose" in brief.statement else SUPPORT


def calibrated(case):
    return {review["reviewer"]: review["calibrated_confidence"] for review in case["reviews"]}


def test_one_vote_is_read_just_as_the_fitting_code_reads_many():
    weights = (1.3, 0.4, -0.2, 0.6)
    for sign, confidence, base in itertools.product((1, -1), (0, 0.5, 0.9, 1), (0, -0.8)):
        expected = Calibration(weights).chance_right(np.array(sign, float), np.array(confidence, float), base)
        assert reading.chance_right(weights, base, sign, confidence) == pytest.approx(expected)


def test_with_no_labels_the_cautious_prior_is_shown_beside_what_was_said(hub):
    hub.configure(["first", "second", "third"])
    hub.answers["third"] = {"verdict": "abstain", "confidence": 0.5}
    case = hub.review()
    assert calibrated(case) == {"first": 0.7, "second": 0.7, "third": None}
    assert case["independent_votes"] == {"side": "support", "votes": 2, "worth": 1.33}
    page = signed_in(hub.reviewer).get(f"/cases/{case['id']}/").text
    assert '70% <small class="muted">said 90%' in page
    assert "No record yet" in page
    assert "2 agreeing blind votes are worth about 1.3 independent ones" in page


def test_nothing_of_it_shows_while_the_panel_is_hidden(hub):
    hub.configure(["first", "second"], mode="shadow")
    case = hub.review()
    assert (case["reviews"], case["independent_votes"]) == ([], None)
    for part in ("", "record/reviews/"):
        page = signed_in(hub.reviewer).get(f"/cases/{case['id']}/{part}").text.lower()
        assert "calibrated" not in page
        assert "independent ones" not in page
    hub.reviewer.decide(case["id"])
    assert hub.reviewer.case(case["id"])["independent_votes"]["votes"] == 2
    assert hub.submitter.case(case["id"])["independent_votes"] is None


def test_ten_copies_of_one_reviewer_are_worth_about_one_vote(hub):
    copies = [scripted(f"copy-{number}", family="one") for number in range(10)]
    hub.configure(copies, reviews={"default": {"seats": ["primary"] * 10}})
    agreeing = hub.review()["independent_votes"]
    assert (agreeing["votes"], agreeing["worth"]) == (10, 1.1)


def test_labels_raise_a_reviewer_who_is_right_and_lower_one_who_says_yes_to_everything(hub):
    hub.configure(["careful", "eager"])
    hub.answers["careful"] = as_people_will
    early = hub.review()
    judge(hub, ["support", "oppose"] * 8)
    later = calibrated(hub.review())
    assert later["careful"] > 0.85 > 0.6 > later["eager"]
    assert hub.reviewer.case(early["id"])["reviews"] == early["reviews"]


def test_a_review_keeps_its_calibration_when_later_ones_are_stored(hub):
    hub.configure(["first"])
    judge(hub, ["support"] * 5)
    between = hub.review()
    judge(hub, ["oppose"] * 4)
    assert StoredCalibration.objects.count() == 1
    judge(hub, ["oppose"])
    latest = hub.review()
    assert [case["reviews"][0]["calibration"] for case in (between, latest)] == ["first@1/1", "first@1/2"]
    assert calibrated(latest)["first"] < calibrated(between)["first"]
    assert hub.reviewer.case(between["id"])["reviews"] == between["reviews"]
    replayed = hub.auditor.get(f"review-cases/{between['id']}/replay?at={timezone.now():%Y-%m-%dT%H:%M:%S.%fZ}")
    assert replayed.data["reviews"] == between["reviews"]

    hub.configure([scripted("first", timeout=9)])
    assert hub.review()["reviews"][0]["calibration"] is None


def test_a_domain_with_labels_enough_has_its_own_and_others_fall_back(hub):
    trouble.two_domains(hub, storm={"cases": 1000})
    judge(hub, ["support"] * 30)
    judge(hub, ["oppose"] * 6, domain="other")
    places = StoredCalibration.objects.filter(version="first@1").latest("number").places
    assert {place: fit["labels"] for place, fit in places.items()} == {"": 36, "primary/work": 30}
    assert calibrated(hub.review())["first"] > 0.95 > 0.9 > calibrated(hub.review(domain="other"))["first"]


def test_reviewers_seen_to_err_together_are_worth_less_and_faultless_ones_no_more(hub):
    hub.configure(["first", "second"])
    judge(hub, ["support"] * 10)
    assert hub.review()["independent_votes"]["worth"] == 1.33
    hub.answers["first"] = hub.answers["second"] = OPPOSE
    judge(hub, ["support"] * 5)
    assert hub.review()["independent_votes"]["worth"] == 1.25


def test_only_a_persons_last_word_on_the_merits_of_a_free_case_counts(hub):
    hub.configure(["first"])
    relabelled, held, turned_out = judge(hub, ["support"] * 3)
    hub.reviewer.ok(f"review-cases/{relabelled}/labels", truth="oppose", judgement="reasonable")
    hub.reviewer.ok(f"review-cases/{turned_out}/labels", truth="oppose", judgement="correct")
    trouble.quarantined(hub, held)
    hub.reviewer.decide(trouble.refund(hub), "REJECT", reason_code="DUPLICATE")
    assert {f"RC-{case.case_id}": case.truth for case in judged_cases(100)} == {
        relabelled: "oppose",
        turned_out: "support",
    }


def test_a_label_judges_the_blind_review_of_the_revision_that_was_decided(hub):
    hub.configure(["first"])
    case_id = hub.review(effects=[effect("refund", amount=5)])["id"]
    hub.answers["first"] = SUPPORT | {"confidence": 0.6}
    hub.reviewer.ok(f"review-cases/{case_id}/evidence", text="The parcel turned up.")
    hub.run()
    hub.reviewer.decide(case_id)
    assert [review.confidence for case in judged_cases(100) for review in case.reviews] == [0.6]


def test_imported_decisions_calibrate_once_their_cases_are_reviewed(hub):
    hub.configure(["first"], mode="shadow")
    rows = "statement,truth\n" + "".join(f"Claim {number},no\n" for number in range(6)) + "Odd,disputed\n"
    import_file(importer_access("work"), io.BytesIO(rows.encode()), "past.csv", "work", Options(), on_bad_row=print)
    hub.run(hub.timers)
    assert not StoredCalibration.objects.exists()
    hub.run(hub.panel)
    hub.run(hub.timers)
    assert Case.objects.count() == 7
    assert StoredCalibration.objects.get().places[""]["labels"] == 6
