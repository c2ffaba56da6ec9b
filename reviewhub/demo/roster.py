"""The demo's accounts, reviewers and destination."""

from typing import Any

from django.db import transaction

from policies.roles import Role
from reviewers.registry import register
from reviewers.spec import ReviewerSpec
from reviewhub.configuration.applying import apply_files
from reviewhub.configuration.reading import Configuration, Source
from reviewhub.core.changes import COMMAND_LINE
from reviewhub.core.errors import Invalid
from reviewhub.core.shapes import read_shape

PEOPLE = {
    "reviewer": Role.REVIEWER,
    "second-reviewer": Role.REVIEWER,
    "authority": Role.AUTHORITY,
    "operator": Role.OPERATOR,
    "auditor": Role.AUDITOR,
    "admin": Role.ADMIN,
}
FIRST_PERSON = "reviewer"
SCRIPTED = "scripted-"
RECEIVER_SECRET = "REVIEWHUB_KEY_DEMO_RECEIVER"
SERVER_KEY = "REVIEWHUB_KEY_MODEL"
VOTER = ["primary", "resolver"]
ROLES_OF_SCRIPTED = {
    **dict.fromkeys("abcde", VOTER),
    "auditor": ["evidence_auditor"],
    "hasty-auditor": ["evidence_auditor"],
    "dates": ["temporal_checker"],
    "challenger": ["challenger"],
    "policy": ["policy_reviewer"],
}
HELPDESK = "helpdesk"
MATCHERS = ("matcher-a", "matcher-b", "matcher-c")
LOCAL = {"id": "local-model", "kind": "local", "roles": VOTER}
LLM_ID = "llm"
LIVE_IDS = (LOCAL["id"], LLM_ID)
CHECKS = [{"id": f"{name}-check", "kind": "check", "check": name} for name in ("dates", "sources", "policy")]


def as_source(**sections: Any) -> Source:
    return Source("demo", None, Configuration.model_validate(sections))


def live_reviewer(model: str | None, base_url: str | None, *, has_server_key: bool = False) -> ReviewerSpec:
    if not model:
        if base_url:
            raise Invalid("--base-url needs --model, such as --model openai:NAME.")
        return ReviewerSpec.model_validate(LOCAL)
    entry = {"id": LLM_ID, "kind": "llm", "model": model, "roles": [*VOTER, "challenger"]}
    entry |= {"base_url": base_url} if base_url else {}
    return read_shape(ReviewerSpec, entry | ({"api_key_env": SERVER_KEY} if has_server_key else {}))


def seat(address: str, live: list[ReviewerSpec] | None = None) -> None:
    """With no `live` reviewers, the scripted ones sit. Otherwise they are disabled, and get no case of any policy.

    The matchers stay, or their certificate would end. Only the sample's own type of signal asks for them.
    """
    # Neither answers. A probe reaches no other program, and the matchers' versions outlast a change of port.
    unserved, silent = {"kind": "http", "url": f"{address}/demo/no-reviewer"}, {"kind": "command", "command": ["false"]}
    benches: dict[str, dict[str, Any]] = {
        **{name: unserved | {"roles": roles, "enabled": live is None} for name, roles in ROLES_OF_SCRIPTED.items()},
        **{name: silent | {"roles": ["resolver"], "domains": [HELPDESK]} for name in MATCHERS},
    }
    scripted = [
        {
            "id": SCRIPTED + name,
            "provider": "script",
            "family": SCRIPTED + name,
            "price": {"per_million_input_tokens": 1.5, "per_million_output_tokens": 6},
            **bench,
        }
        for name, bench in benches.items()
    ]
    receiver = {"id": "receiver", "url": f"{address}/demo/receiver", "secret_env": RECEIVER_SECRET, "max_attempts": 3}
    # Registered directly, as a trial against scripted answers would prove nothing and spend the user's key.
    for spec in live or ():
        with transaction.atomic():
            register(spec, COMMAND_LINE)
    reviewers = [*scripted, *([*live, *CHECKS] if live else [])]
    apply_files([as_source(reviewers=reviewers, destinations=[receiver])], overwrite=True)
