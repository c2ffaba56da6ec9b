import csv
import json

import pytest
from django.core.management import call_command

from reviewhub.cli import load_command
from reviewhub.commands.base import HubCommand
from reviewhub.core.errors import Problem
from reviewhub.exporting import exporter


@pytest.fixture
def run(hub, monkeypatch, tmp_path):
    monkeypatch.delattr(HubCommand, "execute")  # The hub is already an installation.
    monkeypatch.chdir(tmp_path)
    return lambda name, *arguments: call_command(load_command(name), *arguments)


def test_evaluate_runs_on_exported_panels(hub, run, tmp_path, capsys):
    hub.configure(["first", "second"], mode="recommend")
    for decision in ("APPROVE", "REJECT", "APPROVE"):
        hub.reviewer.decide(hub.review()["id"], decision)
    hub.jump(days=1)
    later = [hub.review()["id"] for _ in range(2)]
    hub.reviewer.decide(later[0], "REJECT")
    run("export", "panels", "history.csv", "--until=2030-01-02")
    run("export", "panels", "cases.jsonl", "--since=2030-01-03")
    run("evaluate", "--history=history.csv", "--cases=cases.jsonl", "--max-error=5%", "--decisions=out.csv")
    assert "Fitted on 1 labelled items, and tested on 2 others" in capsys.readouterr().out
    assert [row["item"] for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())] == later


def test_quarantined_cases_are_exported_only_as_an_account_that_may_read_them(hub, run, tmp_path):
    held, free = (hub.submitter.send(domain="default", statement=word) for word in ("Held", "Free"))
    hub.authority.ok(f"review-cases/{held}/quarantine", reason="Poisoned.")
    for more, expected in (([], [free]), ([f"--as={hub.auditor.name}"], [held, free])):
        run("export", "cases", "a.jsonl", *more)
        assert [json.loads(line)["id"] for line in (tmp_path / "a.jsonl").read_text().splitlines()] == expected


def test_an_export_that_is_refused_or_breaks_off_leaves_the_old_file(hub, run, tmp_path, monkeypatch):
    hub.submitter.send(domain="default", statement="A")
    (tmp_path / "a.csv").write_text("old")
    for option, cause in (("--domain=absent", "no domain named"), ("--since=01/02/2027", "since")):
        with pytest.raises(Problem, match=cause):
            run("export", "cases", "a.csv", option)
    monkeypatch.setattr(exporter, "CaseFile", lambda *arguments: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run("export", "cases", "a.csv")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "old")]
