"""One signal on its way in: read, checked against the limits, and given its keys."""

from dataclasses import dataclass, field
from typing import Any, Self

from policies.access import Access
from policies.models import PolicyDecision
from policies.roles import Ability
from policies.ruling import Ruling, Situation
from policies.signal import SignalBody, require_within_size
from reviewers.standing.admitting import admit
from reviewhub.core import documents
from reviewhub.core.digests import digest
from reviewhub.core.errors import Problem
from reviewhub.core.shapes import read_shape

SAME_CLAIM = "subject and statement"
SAME_SUBJECT = "subject"


@dataclass(frozen=True)
class Receipt:
    signal_id: str
    action: str
    reason_codes: list[str]
    decision_id: str
    policy_revision: str
    case_number: int | None
    disposition: str
    decision_owner: str
    is_repeat: bool = False

    @classmethod
    def of(cls, logged: PolicyDecision, *, is_repeat: bool = False) -> Self:
        ruled = (logged.action, logged.result.get("reasons", []), logged.id, logged.revision_id)
        return cls(logged.id, *ruled, logged.case_id, logged.disposition, logged.decision_owner, is_repeat)


@dataclass(frozen=True)
class Sending:
    """What a batch's signals share."""

    access: Access
    must_open: bool = False
    is_import: bool = False
    is_past: bool = False
    any_body: bool = False  # A known id is a repeat whatever it holds, as an alert's wording changes while it fires.
    all_clear: bool = False

    @property
    def can_storm(self) -> bool:
        return not (self.is_import or self.access.user.is_bulk_sender)


@dataclass(eq=False)
class Arrival:
    signal: SignalBody
    sent: dict[str, Any]
    body_digest: str
    retry_key: str | None
    answer: Receipt | Problem | None = None
    # Set anew by each try at the transaction.
    domain: str = ""
    ruling: Ruling = field(init=False)
    situation: Situation = field(init=False)

    @classmethod
    def read(cls, item: Any, access: Access) -> Self:
        documents.check(item)
        require_within_size(item, "A signal")
        signal = read_shape(SignalBody, item)
        access.require(Ability.SUBMIT, signal.domain)
        admit(access, signal.domain)
        if not signal.source:
            signal = signal.model_copy(update={"source": access.name})
        sent = signal.model_dump(mode="json", exclude_defaults=True)
        retry_key = digest([access.user.pk, signal.domain, signal.id]) if signal.id else None
        return cls(signal, sent, digest(documents.by_value(sent)), retry_key)

    @property
    def is_observation(self) -> bool:
        return not self.signal.statement and not self.signal.effects

    def default_key(self, domain: str) -> str | None:
        signal = self.signal
        return digest([domain, signal.subject, signal.statement]) if signal.subject and not signal.effects else None

    def placement(self) -> tuple[str, str | None]:
        """What decides which case it joins, and the key."""
        if self.ruling.key:
            return f"rule {self.ruling.key[0]}", digest([self.domain, self.ruling.key[1]])
        if self.ruling.effects or self.ruling.terms.past or not (key := self.default_key(self.domain)):
            return "", None
        return SAME_SUBJECT if self.is_observation else SAME_CLAIM, key
