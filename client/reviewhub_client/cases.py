"""`hub.cases`: opening, following and deciding cases."""

from typing import Any, Unpack

from reviewhub_client.paging import get_page
from reviewhub_client.shapes import Case, CaseSummary, EvidenceItem, Page, Signal
from reviewhub_client.signals import with_id
from reviewhub_client.steps import Namespace, Request, Steps, T, operation, path


def open_case(signal: Signal) -> Steps[Case]:
    return Case.model_validate((yield Request("POST", "review-cases", with_id(signal), repeatable=True)))


def get_case(case_id: str, wait: float = 0) -> Steps[Case]:
    return Case.model_validate((yield Request("GET", path("review-cases", case_id), query={"wait": wait or None})))


def act_on(case_id: str, action: str, body: Any, *, repeatable: bool = True) -> Steps[Case]:
    request = Request("POST", path("review-cases", case_id, action), body, repeatable=repeatable)
    return Case.model_validate((yield request))


class Cases(Namespace[T]):
    @operation
    def open(self, **signal: Unpack[Signal]) -> Steps[Case]:
        """Send a signal that must become a case. The same `id` and body get the same case."""
        return open_case(signal)

    @operation
    def get(self, case_id: str, *, wait: float = 0) -> Steps[Case]:
        """With `wait`, answers once the caller can act, or after that many seconds: at most 300."""
        return get_case(case_id, wait)

    @operation
    def list(self, /, *, after: Page[CaseSummary] | None = None, **filters: str | int) -> Steps[Page[CaseSummary]]:
        """Newest first, by `domain`, `status`, `subject` and the like. `after=page` gets the next page."""
        return get_page(Page[CaseSummary], "review-cases", after, filters)

    @operation
    def add_evidence(self, case_id: str, **item: Unpack[EvidenceItem]) -> Steps[Case]:
        return act_on(case_id, "evidence", item, repeatable=False)

    @operation
    def decide(self, /, case_id: str, decision: str, *, revision: int, **details: Any) -> Steps[Case]:
        """With a person's token. `details` are `reason`, `reason_code`, `effects` and the like."""
        return act_on(case_id, "human-decisions", {"decision": decision, "revision": revision, **details})

    @operation
    def escalate(self, case_id: str, reason: str) -> Steps[Case]:
        return act_on(case_id, "escalate", {"reason": reason}, repeatable=False)

    @operation
    def cancel(self, case_id: str, reason: str = "") -> Steps[Case]:
        """Withdraw one's own request."""
        return act_on(case_id, "cancel", {"reason": reason})
