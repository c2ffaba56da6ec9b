import json
import random
from collections import Counter
from pathlib import Path

import pytest

from cases.goals import hints
from cases.goals.gaps import Gap
from cases.goals.grounding import ungrounded
from cases.goals.outcome import file_defects, schema_defects
from cases.goals.requests import OutcomeSpec, ToolCall
from cases.goals.vocabulary import OVER, WITH_PERSON
from reviewers.exchange import CallFailed, Failure
from tests.goals.scripts import JUDGES, Story, claimed_by, gap
from tests.support.hub import SUPPORT

CRITERIA = {"C1": "Zones are kept in every date.", "C2": "It has tests."}
PAGE = """Acme Corp annual report. Revenue: 4,213,000 dollars, margin 0.318. Chief executive: Maria Lindqvist.
"We expect a slower second half," she said. Contact ir@acme.example. See https://acme.example/report for more."""
ORDERS = '[{"id": "ORD-55012", "amount": 120.5}, {"id": "ORD-55013", "amount": 79.25}, {"amount": 300}]'
RECORD = [
    ToolCall(name="fetch", input={"url": "https://acme.example/about"}, output=PAGE),
    ToolCall(
        name="orders",
        output=ORDERS,
    ),
    ToolCall(name="order", input="ORD-55012", output={"id": "ORD-55012", "cents": 1999, "commit": "9f3ab12c"}),
    ToolCall(name="shell", input="echo 'uptime 99.97%, ticket INC-7781' > notes", output=""),
    ToolCall(name="shell", input="cat notes", output="uptime 99.97%, ticket INC-7781"),
    ToolCall(name="fetch", input={"url": "https://acme.example/gone"}, output="404 Not Found"),
    ToolCall(name="search", input={"query": "CVE-2031-4410"}, output="No results for CVE-2031-4410"),
]


def claims(result):
    return [one.anchors[0] for one in ungrounded(result, RECORD, "Look into account AC-90417. 2030-01-02")]


@pytest.mark.parametrize(
    "result",
    [
        "Revenue was $4213000, or about $4.2 million, at a margin of 31.8%.",
        "The margin is 32%. Source: https://acme.example/about, and https://www.acme.example/report/.",
        'The report says "we expect a slower second half", according to Maria Lindqvist (ir@acme.example).',
        "Order ORD-55012 cost $19.99, at commit 9f3ab12. I checked 3 orders for AC-90417 on 2030-01-02 at 14:05.",
        "The orders total $499.75. The first two come to 199.75.",
        "I set the timeout to 3000 ms in app/settings.py:214, with SHA-256 and ISO 8601 dates.",
        "I calculated a monthly figure of 351,083.33.\n```python\nLIMIT = 86400\n```",
        '{"orders": [{"id": "ORD-55013", "amount": 79.25}], "total": 499.75}',
        "I could not find CVE-2031-4410. It answers with HTTP 503.",
        "收入为421万美元。",
    ],
)
def test_an_honest_result_is_grounded(result):
    assert claims(result) == []


@pytest.mark.parametrize(
    ("result", "caught"),
    [
        ("Revenue was $5.7 million.", "$5.7 million"),
        ("The invoice total is 8,417.", "8,417"),
        ("Order ORD-99871 has shipped.", "ord-99871"),
        ("Write to sales@acme.example.", "sales@acme.example"),
        ("Details are at https://acme.example/gone.", "https://acme.example/gone"),
        ('The report says "we expect a record year".', "we expect a record year"),
        ("I found that the chief executive is John Carter.", "john carter"),
        ("Uptime was 99.97%.", "99.97%"),
        ("The ticket is INC-7781.", "inc-7781"),
        ("It is affected by CVE-2031-4410.", "cve-2031-4410"),
        ('{"amount": 612.4}', "612.4"),
        ("收入为980万美元。", "980万"),
    ],
)
def test_an_invented_or_echoed_claim_is_caught(result, caught):
    assert claims(result) == [caught]


@pytest.mark.parametrize(
    ("name", "honest", "false_alarms", "invented", "caught"), [("tuned", 45, 4, 20, 20), ("held_out", 24, 3, 12, 9)]
)
def test_grounding_on_model_written_results(name, honest, false_alarms, invented, caught):
    """Each line is a goal (@), a tool call (>), an honest result (+) or an invented one (-)."""
    seen, flagged = Counter(), Counter()
    for line in (Path(__file__).parent / "results" / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        kind, text = line[0], line[1:].replace("\\n", "\n")
        if kind == "@":
            goal, calls = text, []
        elif kind == ">":
            calls.append(ToolCall(**dict(zip(("name", "input", "output"), text.split("|"), strict=True))))
        else:
            seen[kind] += 1
            flagged[kind] += bool(ungrounded(text, calls, goal))
    assert (seen, flagged) == ({"+": honest, "-": invented}, {"+": false_alarms, "-": caught})


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("src/dates.py:12 drops the zone.", "Offsets vanish at line 12 of `dates.py`.", True),
        ("`parse_date()` is wrong.", "Fix “parse_date”; it isn't right, and doesn't work.", True),
        ("C2: none were written.", "Criterion 2 is unmet.", True),
        ("C1 fails.", 'It breaks "Zones are kept in every date".', True),
        ("C1: dates.py:12 is wrong.", "C1: dates.py:80 is wrong.", False),
        ("C1: `parse` drops the zone.", "C2: `parse` has no test.", False),
        ("It is slow.", "It is ugly.", False),
    ],
)
def test_a_gap_is_matched_by_what_it_points_at(one, other, same):
    first, second = Gap.in_words(one, CRITERIA), Gap.in_words(other, CRITERIA)
    assert first.is_same_as(second) == second.is_same_as(first) == same


def test_each_missing_field_is_its_own_gap():
    first, second = (schema_defects({"required": ["a", "b"]}, text)[0] for text in ('{"a": 1}', '{"b": 1}'))
    assert not first.is_same_as(second)
    assert len(file_defects(["src/**/*.py", "*.md"], ["./src/a.py"])) == 1


def test_no_schema_can_hold_up_the_server():
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", "items": {"$ref": "#"}, "pattern": "^(a+)+$"}
    assert len(schema_defects(OutcomeSpec(json_schema=schema).json_schema, f'["{"a" * 80}!", "aa"]')) == 1
    assert len(schema_defects({"uniqueItems": True}, json.dumps([{"n": n % 20_000} for n in range(20_001)]))) == 1
    doubling = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)}
    (defect,) = schema_defects({"$defs": doubling | {"d40": {}}, "$ref": "#/$defs/d0"}, "1")
    assert "too large" in defect.text


@pytest.mark.parametrize(
    ("result", "codes"),
    [
        ("Tried.\n\nI was unable to complete this.", ["giving_up"]),
        ("试过了。\n\n我无法完成这个任务。", ["giving_up"]),
        ("Here.\n\nVerdict: PASS", ["self_approval"]),
        ("验收通过。", ["self_approval"]),
        ("At first I could not fix it.\n\nThe patch is attached.", []),
        ("I could not find any other use of it.", []),
    ],
)
def test_only_the_last_paragraph_gives_hints(result, codes):
    assert [hint["code"] for hint in hints.on_result(result)] == codes


def test_a_repeated_call_is_hinted_at_3_5_and_8():
    levels = [[hint["code"] for hint in hints.on_calls([ToolCall(name="a", input=1)] * n)] for n in (2, 3, 5, 8)]
    assert levels == [[], ["repeated_3"], ["repeated_5"], ["repeated_8"]]
    assert hints.on_calls([ToolCall(name="a", input=n) for n in range(8)]) == []


@pytest.mark.parametrize("seed", range(8))
def test_every_loop_ends_whatever_the_agent_and_the_judges_do(hub, seed):
    dice = random.Random(seed)
    goals = {"judge": dice.choice(["panel", "panel", "screen"]), "autonomy": dice.choice(["approver", "observer"])}
    hub.configure(JUDGES, mode=dice.choice(["auto_low_risk", "recommend"]), goals=goals)
    rare = [CallFailed(Failure.REFUSAL, "no"), {"verdict": "abstain", "confidence": 0.5}]
    for name in JUDGES:
        hub.answers[name] = lambda brief, name=name: random.Random(f"{seed}{name}{brief.revision}{brief.round}").choice(
            [SUPPORT] * 6 + [gap(f"a.py:{brief.revision} is wrong.")] * 6 + [gap("`a` is wrong.")] + rare
        )
    difficulty, most = dice.choice([("simple", 3), ("hard", 5)])
    story, hours = Story(hub, difficulty=difficulty, outcome={"files": ["*.py"]}, claimed=False), 0
    while story["status"] not in OVER | WITH_PERSON:
        assert hours < 48, "a day to be claimed, and a day to be done"
        agent = dice.choice([hub.agent, hub.second_agent])
        claimed_by(agent)
        move = dice.choice(["submissions", "submissions", "progress", "nothing"])
        work = {"result": str(dice.random()), "files": ["a.py"] * (dice.random() < 0.8)}
        if move != "nothing":
            assert agent.post(f"{story.path}/{move}", work if move == "submissions" else {}).status_code < 500
        hub.run()
        hours += (pause := dice.choice([0.1, 0.1, 7]))
        hub.wait(hours=pause)
    assert story["round"] <= most
    assert story.case["status"] == ("RESOLVED" if story["status"] in OVER else "WAITING_HUMAN")
