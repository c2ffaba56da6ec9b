from tests.support.hub import OPPOSE, scripted

SPECIALISTS = ("evidence_auditor", "temporal_checker")


def said(verdict, claim):
    return {"verdict": verdict, "confidence": 0.8, "arguments": [{"position": verdict, "claim": claim}]}


def page_after(hub, reviewer, **answers):
    plan = {"seats": ["primary", "primary", *SPECIALISTS], "budget": {"max_rounds": 1}}
    hub.configure(["first", "second", *(scripted(role, role) for role in SPECIALISTS)], reviews={"default": plan})
    hub.answers.update(answers)
    return reviewer.get(f"/cases/{hub.review()['id']}/")


def test_specialists_that_find_nothing_wrong_make_no_side_against_a_unanimous_vote(hub, reviewer):
    passes = said("support", "No dates conflict.")

    page = page_after(hub, reviewer, first=OPPOSE, second=OPPOSE, evidence_auditor=passes, temporal_checker=passes)

    assert [(side.verdict, side.votes) for side in page.context["panel"].sides] == [("oppose", 2)]
    assert "Where the panel disagrees" not in page.text
    assert "<dt>No objection</dt><dd>evidence_auditor, temporal_checker</dd>" in page.text


def test_votes_are_counted_apart_from_objections_and_an_abstention_shows_its_reason(hub, reviewer):
    unsure, condition = said("abstain", "Nothing settles it."), said("qualify", "No source is primary.")

    page = page_after(hub, reviewer, second=unsure, evidence_auditor=condition)

    for text in ("Where the panel disagrees", ">1 vote<", ">1 specialist<"):
        assert text in page.text
    assert page.context["panel"].abstainers == [("second", "Nothing settles it.")]


def test_the_cautious_course_that_all_recommend_is_named_in_plain_words(hub, reviewer):
    hub.configure(["first", "second"], mode="auto_low_risk")
    for name, verdict in (("first", "support"), ("second", "oppose")):
        hub.answers[name] = said(verdict, "It is unclear.") | {"recommended_action": "keep_distinct"}

    page = reviewer.read(f"/cases/{hub.review()['id']}/")

    assert "all recommend keep distinct." in page
    assert "keep_distinct" not in page
