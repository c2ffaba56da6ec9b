"""The cases that were written one by one. Each says how long ago it came, what each seat said, and what followed."""

from datetime import datetime, timedelta
from functools import partial
from typing import Any

from cases.changing import add_evidence
from cases.models import Case
from cases.people.appeals import appeal_case
from cases.people.triage import add_comment
from cases.vocabulary import label_of
from policies.signal import EvidenceItem
from reviewhub.demo.sample.stage import Stage
from reviewhub.demo.sample.texts import filled, read_sample

FILES = ("payments", "newsroom", "newsroom_sources", "operations")
LINKS_A_PAGE = 25
PAGES = 40


class Stories:
    def __init__(self, stage: Stage, today: datetime) -> None:
        self._stage, self._today = stage, today
        self.scenarios: dict[int, str] = {}  # The case of each.

    def plan(self) -> None:
        # Last year, so that no evidence comes from the future.
        stories = [story for name in FILES for story in filled(read_sample(name), {"year": self._today.year - 1})]
        for story in stories:
            self._stage.at(self._today - timedelta(**story["ago"]), partial(self._open, story))

    def _open(self, story: dict[str, Any]) -> None:
        stage, signal = self._stage, story["signal"]
        stage.scripts[signal.get("statement", "")] = story.get("panel", {})
        if "destination" in story:
            stage.troubles[signal["effects"][0]["target"]] = story["destination"]
        (case_id,) = stage.send(story["from"], [signal])
        stage.review()
        stage.deliver()
        if "scenario" in story:
            self.scenarios[story["scenario"]] = label_of(case_id)
        for step in story.get("then", ()):
            stage.after(step["minutes"], partial(self._follow, case_id, step))

    def _follow(self, case_id: int, step: dict[str, Any]) -> None:
        stage, access, label = self._stage, self._stage.accounts[step["by"]], label_of(case_id)
        if "decide" in step:
            stage.decide(step["by"], Case.objects.get(id=case_id), **step["decide"])
        elif "evidence" in step:
            add_evidence(access, label, EvidenceItem.model_validate(step["evidence"]))
        elif "appeal" in step:
            appeal_case(access, label, step["appeal"])
        else:
            add_comment(access, label, step["comment"])
        stage.review()
        if step.get("worker_crashes"):
            stage.deliver_and_crash()
        else:
            stage.deliver()

    def storm(self) -> None:
        """A site moves its archive, and a crawler finds every link to it broken."""
        signals = [
            {
                "domain": "newsroom",
                "type": "broken_link",
                "subject": f"dossier:{300 + page}",
                "statement": f"Dossier {300 + page} cites council minutes that are no longer online",
                "attributes": {"url": f"https://council.example/minutes/{page * LINKS_A_PAGE + link}", "status": 404},
            }
            for page in range(PAGES)
            for link in range(LINKS_A_PAGE)
        ]
        child = Case.objects.select_related("incident").get(id=self._stage.send("crawler", signals)[-1])
        if child.incident:
            self.scenarios[12] = child.incident.label
