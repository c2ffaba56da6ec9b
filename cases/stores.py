"""What cases need to know of the built-in store of records, which is a layer above them and adds itself here."""

from collections.abc import Collection, Sequence
from typing import Protocol

from cases.models import Case, Quarantine
from cases.work import Work


class Store(Protocol):
    def authors_affected(self, case: Case) -> set[str]:
        """Of the records that its effects would change."""

    def cases_reached(self, work: Work, quarantine: Quarantine) -> set[int]:
        """Those that repeat what the quarantine holds."""

    def quarantines_near(self, domain: str, case_ids: Collection[int]) -> Sequence[Quarantine]:
        """Those in force that may reach these cases."""


STORES: list[Store] = []
