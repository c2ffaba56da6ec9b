"""A small curated store, with a record in each status and one that has been through a whole life."""

from datetime import datetime, timedelta
from functools import partial
from typing import Any

from cases.models import Case
from effects.records.following import follow_records
from effects.records.models import Record
from effects.records.proposing import Proposed, Submission, Supported, propose_change, resubmit_record, submit_record
from policies.records import PARAMS, Operation, Wording
from reviewhub.demo.sample.stage import Stage
from reviewhub.demo.sample.texts import read_sample

VOTERS = "abcde"


class Archive:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._records: dict[str, int] = {}

    def plan(self, today: datetime) -> None:
        for step in read_sample("archive")["steps"]:
            self._stage.at(today - timedelta(days=step["days_ago"]), partial(self._play, step))

    def _play(self, step: dict[str, Any]) -> None:
        stage, name = self._stage, step["record"]
        proposed = self._ask(step)
        self._records[name] = proposed.record_id
        case = Case.objects.get(id=Record.objects.get(id=proposed.record_id).case_id or proposed.case_id)
        stage.scripts[case.statement] = dict.fromkeys(VOTERS, step["panel"])
        self._script_conflicts()
        stage.review()
        stage.deliver()
        follow_records()

    def _script_conflicts(self) -> None:
        line = {"support": 0.95, "says": "Each puts the other's event first, so one of them is wrong."}
        for case in Case.objects.filter(case_type="RELATION_CONFLICT", closed_at=None):
            self._stage.scripts[case.statement] = dict.fromkeys(VOTERS, line)

    def _ask(self, step: dict[str, Any]) -> Proposed:
        access, evidence = self._stage.accounts[step["by"]], step.get("evidence", [])
        if "submits" in step:
            return submit_record(access, Submission(domain="archive", evidence=evidence, **step["submits"]))
        record = Record.objects.get(id=self._records[step["record"]])
        support = Supported(evidence=evidence)
        if "resubmits" in step:
            return resubmit_record(access, record.label, record.version, Wording(**step["resubmits"]), support)
        operation = Operation(step["asks"])
        params = PARAMS[operation].model_validate({"version": record.version, **step["with"]})
        return propose_change(access, record.label, operation, params, support)
