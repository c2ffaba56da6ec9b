from datetime import timedelta

import pytest
from django.template import Context, Template

from cases.vocabulary import Agreement, Cause, Choice, Outcome, Status, StopReason, WaitReason, Wake
from effects.models import Effect
from policies.vocabulary import DisagreementType, Hazard, SeatRole
from reviewers.exchange import Critical, Failure, Verdict
from reviewhub.web.templatetags.text import outside_link, shown
from reviewhub.web.templatetags.times import duration
from reviewhub.web.words import WORDS

LISTS = {
    "status": Status,
    "outcome": Outcome,
    "wait_reason": WaitReason,
    "agreement": Agreement,
    "stop_reason": StopReason,
    "act": Choice,
    "wake": Wake,
    "cause": Cause,
    "effect": Effect.Status,
    "disagreement": DisagreementType,
    "hazard": Hazard,
    "role": SeatRole,
    "critical": Critical,
    "failure": Failure,
    "verdict": Verdict,
}


@pytest.mark.parametrize("kind", LISTS)
def test_every_code_has_plain_words(kind):
    assert {code.value for code in LISTS[kind]} - WORDS[kind].keys() == set()


@pytest.mark.parametrize(
    ("text", "mark"),
    [("a\u202eb", "U+202E"), ("pay\u200dpal", "U+200D"), ("x\U000e0041\U000e0042", "U+E0041 and 1 more")],
)
def test_invisible_characters_are_named(text, mark):
    assert mark in shown(text)
    assert shown(text).isascii()


@pytest.mark.parametrize("text", ["می\u200cخواهم", "👩\u200d🔬", "❤\ufe0f", "新版\n條例"])
def test_ordinary_spelling_in_other_scripts_is_left_alone(text):
    assert shown(text) == f"<bdi>{text}</bdi>"


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", "data:text/html,x", "//example.org", "https://a.example/\u202e"]
)
def test_only_plain_web_addresses_become_links(url):
    assert "href" not in outside_link(url)
    assert 'href="https://a.example/?a=1&amp;b=&quot;"' in outside_link('https://a.example/?a=1&b="')


def test_a_long_passage_says_how_much_is_folded_and_loses_nothing():
    html = Template("{% passage text 100 %}").render(Context({"text": "Ж" * 1500}))
    assert "1,400 more characters" in html
    assert "Ж" * 1500 in html


def test_durations_use_the_fewest_words():
    spans = [1.84, 41, 660, 4320, timedelta(hours=19, minutes=5), timedelta(days=3)]
    assert [duration(span) for span in spans] == ["1.8 s", "41 s", "11 min", "1 h 12 min", "19 h", "3 days"]
