"""Alerts through the same intake as any signal."""

from collections.abc import Iterator, Sequence

from cases.intake.receiving import receive_signals
from cases.models import Case
from policies.access import Access
from policies.roles import Ability
from policies.signal import MAX_BATCH
from reviewhub.feeds.alertmanager import AlertGroup, signals_of
from reviewhub.feeds.batches import Answer, Signal, answered


def receive_alerts(access: Access, group: AlertGroup, domain: str) -> list[Answer]:
    """One answer for each alert, in order, then one for the note that some were left out."""
    access.require(Ability.SUBMIT, domain)

    def in_batches(signals: list[Signal]) -> Iterator[Answer]:
        for start in range(0, len(signals), MAX_BATCH):
            yield from _receive(access, signals[start : start + MAX_BATCH], domain)

    return answered(signals_of(group, domain), in_batches)


def _receive(access: Access, signals: Sequence[Signal], domain: str) -> list[Answer]:
    ended = {signal["subject"] for signal in signals if signal["attributes"]["status"] == "resolved"}
    undecided = Case.objects.filter(domain_id=domain, subject__in=ended, closed_at=None, replica_of=None)
    still_open = set(undecided.filter(quarantine=None).values_list("subject", flat=True))
    still_open |= {signal["subject"] for signal in signals if signal["attributes"]["status"] == "firing"}
    all_clear = [signal["subject"] not in still_open for signal in signals]
    answers = {}
    for kind in set(all_clear):
        alike = [signal for signal, is_clear in zip(signals, all_clear, strict=True) if is_clear == kind]
        answers[kind] = iter(receive_signals(access, alike, any_body=True, all_clear=kind))
    return [next(answers[is_clear]) for is_clear in all_clear]
