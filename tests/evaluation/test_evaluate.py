import csv
import json
import random
import re

import pytest
from django.core.management import call_command

from reviewhub.cli import load_command
from reviewhub.core.errors import Invalid
from tests.support.worlds import World, as_rows

WORLD = World((1.2, 1.0, 0.9, 0.8, 0.6, 0.5), confident=True)
HISTORY, CASES = list(as_rows(WORLD.draw(700, 1))), list(as_rows(WORLD.draw(200, 2)))


def joined(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.fixture
def evaluate(tmp_path, capsys):
    def run(history=HISTORY, cases=CASES, limit="0.1"):
        for name, content in (("history", history), ("cases", cases)):
            (tmp_path / f"{name}.csv").write_bytes(content if isinstance(content, bytes) else joined(content).encode())
        paths = [f"--{name}={tmp_path / name}.csv" for name in ("history", "cases", "decisions")]
        call_command(load_command("evaluate"), *paths, f"--max-error={limit}")
        run.report = capsys.readouterr().out
        with (tmp_path / "decisions.csv").open(encoding="utf-8") as file:
            return {row["item"]: (row["decision"], row["asked"]) for row in csv.DictReader(file)}

    return run


def test_the_report_gives_the_share_error_and_calls_of_the_decisions_that_it_wrote(evaluate):
    decisions, truth = evaluate(), {row[0]: row[5] for row in CASES[1:]}
    alone = {item: decision for item, (decision, _) in decisions.items() if decision != "human"}
    error = sum(decision != truth[item] for item, decision in alone.items()) / len(alone)
    calls = sum(len(asked.split("|")) for _, asked in decisions.values()) / len(decisions)
    assert len(alone) > 140
    assert calls <= 2
    assert re.search(rf"ReviewHub.* {len(alone) / 200:.1%} +{error:.1%} +{calls:.2f}", evaluate.report)
    assert all(method in evaluate.report for method in ("Majority vote", "Unanimity", "Best single reviewer: model-0"))


def test_a_decision_rests_only_on_the_history_and_on_those_asked(evaluate):
    decisions = evaluate()
    flipped = {"support": "oppose", "oppose": "support", "abstain": "support"}
    altered = [
        [*row[:3], row[3] if row[1] in decisions[row[0]][1].split("|") else flipped[row[3]], row[4]]
        for row in CASES[1:]
    ]
    shuffled = random.Random(1).sample(HISTORY[1:], len(HISTORY) - 1)
    assert evaluate([HISTORY[0], *shuffled], [CASES[0][:5], *altered]) == decisions


def test_with_too_little_history_nothing_is_automatic(evaluate):
    assert set(evaluate(HISTORY[: 1 + 6 * 20]).values()) == {("human", "")}
    assert "No rule could be certified" in evaluate.report


def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_decisions(evaluate):
    european = [[cell.title() for cell in HISTORY[0]], [""] * 6]
    european += [[*row[:3], row[3].upper(), row[4].replace(".", ","), row[5]] for row in HISTORY[1:]]
    saved = ("Panel export\n" + joined(european, ";")).replace("\n", "\r\n").encode("utf-8-sig")
    percent = [CASES[0], *([*row[:4], f"{float(row[4]):.0%}", row[5]] for row in CASES[1:])]
    assert evaluate(saved, joined(percent, "\t").encode("utf-16"), "10%") == evaluate()


def test_json_lines_and_other_spellings_of_the_words_give_the_same_decisions(evaluate):
    spelled = [
        [*row[:3], f"{row[3]}.", row[4].replace("0", "０"), str(row[5] == "support").upper()] for row in HISTORY[1:]
    ]
    lines = "".join(json.dumps(dict(zip(CASES[0], row, strict=True))) + "\n" for row in CASES[1:])
    assert evaluate([HISTORY[0], *spelled], lines.encode()) == evaluate()


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (["x", "model-0", "", "yes", "", "support"], "the verdict 'yes' is not one of"),
        (["x", "model-0", "", "support", "90", "support"], "Write 90 in 100 as 0.9 or 90%"),
        (["x", "", "", "support", "", "support"], "there is no reviewer"),
        (["x", "model-0", "", "support", "", "maybe"], "the truth 'maybe'"),
        ([*HISTORY[1][:4], "0.123", HISTORY[1][5]], "two different reviews"),
    ],
)
def test_a_bad_row_is_refused_with_its_line_and_cause(evaluate, row, cause):
    with pytest.raises(Invalid, match=rf"history\.csv: Line 3: .*{cause}"):
        evaluate([*HISTORY[:2], row, *HISTORY[2:]])
