"""Which relations cannot both hold."""

from policies.records import RecordPolicy, Wording, plain


def _predicate(text: str) -> str:
    return plain(text.replace("_", " "))


def _arrow(policy: RecordPolicy, wording: Wording) -> tuple[str, str, str] | None:
    """`B after A` is `A before B`."""
    said, subject, other = _predicate(wording.predicate), plain(wording.subject), plain(wording.object)
    for predicate, converse in policy.one_way.items():
        if said == _predicate(predicate):
            return subject, predicate, other
        if converse and said == _predicate(converse):
            return other, predicate, subject
    return None


def _ends_before(one: Wording, other: Wording) -> bool:
    return bool(one.valid_until and other.valid_from and one.valid_until <= other.valid_from)


def contradicts(policy: RecordPolicy, one: Wording, other: Wording) -> bool:
    arrow = _arrow(policy, one)
    if arrow is None or arrow[0] == arrow[2] or _ends_before(one, other) or _ends_before(other, one):
        return False
    return _arrow(policy, other) == arrow[::-1]
