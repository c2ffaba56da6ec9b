"""Stores what `cases` reports of decided cases, and works out again the scores that this changes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from reviewers.standing.models import Contribution, Finding, Standing, Unscored
from reviewers.standing.reading import policies_of
from reviewers.standing.rules.reputation import Act, Beta, Judgement

MOST_FINDINGS = 300  # Older ones have been pushed back to nothing.

Key = tuple[str, str]  # A domain and an account.


@dataclass(frozen=True)
class Report:
    case_id: int
    domain: str
    held: bool | None  # None until a person has judged the case.
    judgements: Mapping[str, Judgement]  # By account.
    dissenters: Collection[str]
    voters: Collection[str]
    endorsed_by: Mapping[str, bool] | None = None  # For an agent's record.


def score_later(case_ids: Iterable[int]) -> None:
    Unscored.objects.bulk_create([Unscored(case_id=case_id) for case_id in case_ids])


def open_standings(keys: Collection[Key]) -> QuerySet[Standing]:
    """Makes those that are missing. What it returns may hold others too."""
    held = Standing.objects.filter(domain_id__in={key[0] for key in keys}, account__in={key[1] for key in keys})
    missing = sorted(set(keys) - set(held.values_list("domain_id", "account")))
    Standing.objects.bulk_create([Standing(domain_id=d, account=name) for d, name in missing], ignore_conflicts=True)
    return held


def lock_standings(keys: Collection[Key]) -> dict[Key, Standing]:
    locked = open_standings(keys).select_for_update(no_key=True).order_by("id")
    return {(row.domain_id, row.account): row for row in locked}


def store_reports(reports: Sequence[Report]) -> None:
    """Call it inside a transaction. A case that is reported again replaces what it said before."""
    records = [Contribution(r.case_id, endorsed_by=r.endorsed_by) for r in reports if r.endorsed_by is not None]
    Contribution.objects.bulk_update(records, ["endorsed_by"])
    endorsed = {
        (domain, account): score
        for domain in {report.domain for report in reports if report.endorsed_by is not None}
        for account, score in _endorsements_in(domain).items()
    }
    replaced = Finding.objects.filter(case_id__in=[report.case_id for report in reports])
    judged = {(report.domain, account) for report in reports for account in report.judgements}
    judged |= set(replaced.values_list("standing__domain_id", "standing__account"))
    voters = {(report.domain, account) for report in reports for account in report.voters}
    standings = lock_standings({*judged, *endorsed, *voters})
    replaced.delete()
    Finding.objects.bulk_create(
        Finding(
            standing=standings[report.domain, account],
            case_id=report.case_id,
            held=bool(report.held),
            dissented=account in report.dissenters,
            **judgement._asdict(),
        )
        for report in reports
        for account, judgement in report.judgements.items()
    )
    _rescore([standings[key] for key in judged])
    for key, score in endorsed.items():
        standings[key].endorsed, standings[key].unendorsed, standings[key].contributed_at = (
            score.good,
            score.bad,
            score.at,
        )
    _save([standings[key] for key in endorsed], "endorsed", "unendorsed", "contributed_at")


def _save(standings: list[Standing], *fields: str) -> None:
    # One statement for all, without the long CASE that `bulk_update` builds.
    Standing.objects.bulk_create(standings, update_conflicts=True, unique_fields=["id"], update_fields=fields)


def _endorsements_in(domain: str) -> dict[str, Beta]:
    from reviewers.standing.rules import trust

    decided = Contribution.objects.filter(domain_id=domain, endorsed_by__isnull=False).order_by("-case_id")
    latest = list(decided.values_list("author", "endorsed_by", "at")[: trust.MOST_RECORDS])
    return trust.endorsements([trust.Endorsed(*record) for record in reversed(latest)])


def _rescore(standings: list[Standing]) -> None:
    policies = policies_of({standing.domain_id for standing in standings})
    for standing in standings:
        latest = standing.findings.order_by("-at", "-id").values_list("act", "right", "at")[:MOST_FINDINGS]
        judgements = [Judgement(Act(act), right, at) for act, right, at in latest][::-1]
        score = Beta.of(judgements, policies[standing.domain_id].half_life)
        standing.right, standing.wrong, standing.judged_at = score.good, score.bad, score.at
        standing.judged = len(judgements)
    _save(standings, "right", "wrong", "judged", "judged_at")
