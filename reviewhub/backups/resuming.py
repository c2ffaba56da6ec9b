"""Makes a restored installation safe to start, given that the original went on after the backup was taken."""

from datetime import datetime

from django.contrib.sessions.models import Session
from django.db.models import Q
from django.utils import timezone

from cases.domain_state import stop_effects
from cases.goals.outage import OUTAGE_AFTER, meet_outage
from cases.models import Case
from cases.work import Work, writing
from effects.models import Attempt, Effect
from effects.outcomes import State, conclude_case
from effects.records.models import Record
from effects.release import load_for_gate, release
from effects.restoring import doubt
from policies.models import Domain
from reviewhub.backups.tables import last_id, set_last_id
from reviewhub.core.changes import log_change
from reviewhub.core.lanes import BATCH
from reviewhub.importing.models import Upload
from reviewhub.importing.uploads import GOING, end_upload

# More cases, or records, than the original can be expected to have made since the backup.
LOST, LOST_A_SECOND = 10_000, 100
IMPORT_HALTED = "ReviewHub was restored from a backup. The other rows may have been imported, and acted on, after it."


def _doubt_unfinished_effects() -> None:
    unfinished = Effect.objects.filter(
        Q(status__in=[State.PROPOSED, State.RELEASED]) | Q(needs_operator_since__isnull=False)
    )
    in_outbox = Case.objects.filter(outbox_at__isnull=False)
    case_ids = sorted({*unfinished.values_list("case_id", flat=True), *in_outbox.values_list("id", flat=True)})
    for start in range(0, len(case_ids), BATCH):
        # Those that exist go first, or the gate might end one as expired although it ran in time.
        with writing() as work:
            cases = work.lock(case_ids[start : start + BATCH])
            load_for_gate(work, cases)
            work.load_of(cases, Attempt)
            _doubt_effects_of(work, cases)
            release(work, cases)
            _doubt_effects_of(work, cases)
            for case in cases:
                conclude_case(work, case)


def _doubt_effects_of(work: Work, cases: list[Case]) -> None:
    for case in cases:
        for effect in work.of(case, Effect):
            # An operator may since have retried one that had failed.
            if effect.is_live or (effect.status == State.FAILED and effect.needs_operator_since):
                out = [row for row in work.of(case, Attempt) if row.effect_id == effect.key and not row.finished_at]
                doubt(work, case, effect, out)


def _halt_what_went_on(now: datetime) -> None:
    """An import would open its cases again under new keys, and an agent would be handed work that it has done."""
    going = Upload.objects.filter(state__in=GOING)
    for number in list(going.values_list("id", flat=True)):
        end_upload(going, number, Upload.State.STOPPED, IMPORT_HALTED)
    meet_outage(now - OUTAGE_AFTER)  # However recent the backup is.


def make_safe(actor: str, taken_at: datetime, *, moved: bool) -> int:
    """`moved` says that the original has not run since the backup. Returns how many effects are unknown."""
    now = timezone.now()
    if not moved:
        Domain.objects.update(restored_at=now)
        # Agents and receivers still hold the numbers of what was lost, which must never come to mean something else.
        seconds = max(int((now - taken_at).total_seconds()), 0)
        for model in (Case, Record):
            set_last_id(model, last_id(model) + LOST + LOST_A_SECOND * seconds)
        Session.objects.all().delete()
        _halt_what_went_on(now)
    with writing() as work:
        for name in Domain.objects.values_list("id", flat=True):
            stop_effects(work, name, actor, f"Restored from a backup of {taken_at:%Y-%m-%d %H:%M} UTC.")
    _doubt_unfinished_effects()
    log_change(actor, "backup.restored", taken_at.isoformat(), moved=moved)
    return Effect.objects.filter(status=State.UNKNOWN).count()
