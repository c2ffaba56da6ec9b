"""A backup cannot know what ran after it was taken, so whatever may have run waits for an operator."""

from collections.abc import Sequence

from cases.models import Case
from cases.work import Work
from effects.models import Attempt, Effect
from effects.outcomes import State, set_status
from effects.webhooks import Result

MAY_HAVE_RUN = "ReviewHub was restored from a backup, and this may have run after the backup was taken."
MAY_BE_OUTDATED = "ReviewHub was restored from a backup. The record lacks this change, which may be out of date."


def doubt(work: Work, case: Case, effect: Effect, unanswered: Sequence[Attempt] = ()) -> None:
    if effect.changes_record:  # Records went back with the backup, so trying it again repeats nothing.
        set_status(work, case, effect, State.UNKNOWN, MAY_BE_OUTDATED)
        return
    for attempt in unanswered:
        attempt.finished_at, attempt.result, attempt.detail = work.now, Result.NO_ANSWER.value, MAY_HAVE_RUN
    # It counts as tried, so that once it is found to have run, no later decision runs it again.
    effect.doubt, effect.attempts = Effect.Doubt.SILENCE, max(effect.attempts, 1)
    set_status(work, case, effect, State.UNKNOWN, MAY_HAVE_RUN, covers=unanswered)


def doubt_if_restored(work: Work, case: Case, created: Sequence[Effect]) -> None:
    """A case from the backup may have been approved since, under a key that is lost. Its first new effects wait."""
    restored_at = work.domain(case.domain_id).restored_at
    if restored_at is None or case.opened_at >= restored_at:
        return
    if not any(effect.created_at >= restored_at for effect in work.of(case, Effect) if effect not in created):
        for effect in created:
            doubt(work, case, effect)
