"""A domain's limit on automatic errors. It is part of the pack, so stating it makes a policy revision."""

from policies.access import Access
from policies.vocabulary import Mode
from reviewhub.configuration.drafting import activate_policy, find_domain
from reviewhub.configuration.reading import as_yaml


def state_limit(
    access: Access, name: str, max_error: float | None, *, mode: Mode | None, audit_rate: float | None, take_over: bool
) -> None:
    """With no `mode` or `audit_rate`, those stay as they are."""
    revision = find_domain(access, name).revision
    pack = revision.document["pack"]
    changes = {"certify": pack.get("certify", {}) | {"max_error": max_error}}
    changes |= {
        key: value for key, value in (("mode", mode and mode.value), ("audit_rate", audit_rate)) if value is not None
    }
    note = "Set the limit on automatic errors."
    activate_policy(access, name, as_yaml(pack | changes), based_on=revision.id, note=note, take_over=take_over)
