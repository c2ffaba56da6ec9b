"""Business keys: an action declared `once_per` something runs a second time only if a person confirms the repeat."""

from collections.abc import Iterable
from typing import Any

from cases.models import Case, OnceKey
from cases.rulings import policy_has_moved, rule_case
from cases.work import Work
from reviewhub.core.digests import digest
from reviewhub.core.documents import by_value


def identity_of(effect: dict[str, Any]) -> str:
    """Two effects are the same if they would do the same thing."""
    return digest([effect["action"], effect["target"], by_value(effect["params"]), effect.get("undoes")])


def load_keys(work: Work, effects: Iterable[dict[str, Any]]) -> None:
    work.load(OnceKey, "key", [effect["once"] for effect in effects if "once" in effect])


def keyed_effects(work: Work, case: Case) -> list[dict[str, Any]]:
    """The case's effects, with the business keys that policy has declared since they were proposed."""
    if not case.effects or not policy_has_moved(work, case):
        return list(case.effects)
    today = work.policy_today(case.domain_id)
    if not any(today.action(effect["action"]).once_per for effect in case.effects):
        return list(case.effects)
    ruled = rule_case(work, case)[0].effects
    return [own | {"once": new["once"]} if "once" in new else own for own, new in zip(case.effects, ruled, strict=True)]


def repeated(work: Work, case: Case) -> list[int]:
    """The positions of the effects whose key is taken, by another case or by another effect of this one."""
    positions, seen = [], set()
    for position, effect in enumerate(keyed_effects(work, case)):
        if key := effect.get("once"):
            own = (case.id, identity_of(effect))
            holders = [(held.case_id, held.effect) for held in work.all(OnceKey, "key", key)]
            if key in seen or (holders and own not in holders):
                positions.append(position)
            seen.add(key)
    return positions


def take_keys(work: Work, case: Case) -> None:
    for effect in keyed_effects(work, case):
        if key := effect.get("once"):
            holders, identity = work.all(OnceKey, "key", key), identity_of(effect)
            if not any((held.case_id, held.effect) == (case.id, identity) for held in holders):
                work.add(OnceKey(key=key, case_id=case.id, effect=identity, is_repeat=bool(holders)))


def free_key(work: Work, case: Case, effect: dict[str, Any]) -> None:
    """For an effect that surely did not run, or was undone."""
    if key := effect.get("once"):
        for held in list(work.all(OnceKey, "key", key)):
            if (held.case_id, held.effect) == (case.id, identity_of(effect)):
                work.remove(held)
