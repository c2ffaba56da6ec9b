"""A reviewer as configuration describes it."""

from enum import StrEnum
from typing import Any, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from policies.vocabulary import SeatRole, Sensitivity
from reviewers.exchange import Usage
from reviewhub.core.secrets import Endpoint, SecretName, check_secret_name
from reviewhub.core.shapes import Name, Shape, Slug

USUAL_KEYS = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY", "gemini": "GEMINI_API_KEY", "ollama": None}


class Kind(StrEnum):
    LLM = "llm"
    LOCAL = "local"
    CHECK = "check"
    HTTP = "http"
    COMMAND = "command"
    EXTERNAL = "external"


# For each kind: the keys that it needs, then the ones that it may have.
KEYS_OF_KIND = {
    Kind.LLM: (("model",), ("base_url", "api_key_env", "max_output_tokens", "instructions", "structured_output")),
    Kind.LOCAL: ((), ("model",)),
    Kind.CHECK: (("check",), ()),
    Kind.HTTP: (("url",), ("secret_env",)),
    Kind.COMMAND: (("command",), ()),
    Kind.EXTERNAL: (("account",), ("earned",)),
}
KIND_KEYS = {key for needed, optional in KEYS_OF_KIND.values() for key in needed + optional}
ROLE_OF_CHECK = {
    "dates": SeatRole.TEMPORAL_CHECKER,
    "sources": SeatRole.EVIDENCE_AUDITOR,
    "policy": SeatRole.POLICY_REVIEWER,
}


class Price(Shape):
    per_call: float = Field(0, ge=0)
    per_million_input_tokens: float = Field(0, ge=0)
    per_million_output_tokens: float = Field(0, ge=0)

    def of(self, usage: Usage) -> float:
        tokens = usage.input_tokens * self.per_million_input_tokens
        tokens += usage.output_tokens * self.per_million_output_tokens
        return self.per_call + tokens / 1e6


class ReviewerSpec(Shape):
    id: Slug
    kind: Kind
    family: Name = ""
    provider: Name = ""
    roles: list[SeatRole] = Field([SeatRole.PRIMARY], min_length=1)
    domains: list[Slug] | None = None
    enabled: bool = True
    clearance: Literal["public", "internal", "local_only"] | None = None
    price: Price = Price()
    timeout: float | None = Field(None, gt=0, le=7 * 86400, description="Seconds for one answer.")
    concurrency: int | None = Field(None, ge=1, le=1000, description="Calls in flight from one worker.")
    max_input_chars: int | None = Field(None, ge=1)

    model: Name | None = None
    base_url: Endpoint | None = None
    api_key_env: str | None = None
    max_output_tokens: int | None = Field(None, ge=16)
    instructions: str | None = None
    structured_output: bool | None = Field(None, description="False for a server that rejects a JSON schema.")
    check: Literal["dates", "sources", "policy"] | None = None
    url: Endpoint | None = None
    secret_env: SecretName | None = Field(None, description="Sent to an http reviewer as a bearer token.")
    command: list[str] | None = Field(None, min_length=1)
    account: Name | None = None
    earned: bool | None = Field(None, description="It sits only in open review, and only while its tier allows.")

    _prompts: dict[str, str] = PrivateAttr(default_factory=dict)

    @classmethod
    def stored(cls, document: dict[str, Any], prompts: dict[str, str]) -> Self:
        spec = cls.model_validate(document)
        spec._prompts = prompts
        return spec

    @property
    def own_prompts(self) -> dict[str, str]:
        """A stored version's, which an upgrade does not change. Any other reviewer gets this release's."""
        return self._prompts

    @model_validator(mode="before")
    @classmethod
    def _a_check_has_its_own_role(cls, data: Any) -> Any:
        if isinstance(data, dict) and "roles" not in data and (role := ROLE_OF_CHECK.get(str(data.get("check")))):
            return {**data, "roles": [role]}
        return data

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        needed, optional = KEYS_OF_KIND[self.kind]
        given = {key for key in KIND_KEYS if getattr(self, key) is not None}
        if missing := set(needed) - given:
            raise ValueError(f"a reviewer of kind {self.kind} needs {', '.join(sorted(missing))}")
        if foreign := given - {*needed, *optional}:
            raise ValueError(f"a reviewer of kind {self.kind} takes no {', '.join(sorted(foreign))}")
        if self.kind == Kind.LLM:
            self._check_model()
        return self

    def _check_model(self) -> None:
        provider, _, name = (self.model or "").partition(":")
        if provider not in USUAL_KEYS or not name:
            raise ValueError(f"model must be provider:name, with a provider among {', '.join(USUAL_KEYS)}")
        # A provider's usual key goes only to that provider's own host.
        if self.api_key_env and (self.base_url or self.api_key_env != USUAL_KEYS[provider]):
            check_secret_name(self.api_key_env)

    @property
    def provider_name(self) -> str:
        return self.provider or ((self.model or "").partition(":")[0] if self.kind == Kind.LLM else self.kind.value)

    @property
    def family_name(self) -> str:
        """Reviewers that state no family are assumed to err alike when one provider serves them."""
        return self.family or self.provider_name

    @property
    def runs_here(self) -> bool:
        return self.kind in (Kind.LOCAL, Kind.CHECK)

    @property
    def cleared_for(self) -> Sensitivity:
        return Sensitivity(self.clearance or (Sensitivity.LOCAL_ONLY if self.runs_here else Sensitivity.INTERNAL))

    @property
    def seconds_allowed(self) -> float:
        return self.timeout or {Kind.EXTERNAL: 3600, Kind.LOCAL: 240, Kind.LLM: 120}.get(self.kind, 30)

    @property
    def slots(self) -> int:
        return self.concurrency or {Kind.LOCAL: 1, Kind.COMMAND: 4, Kind.LLM: 16}.get(self.kind, 100)

    @property
    def output_limit(self) -> int:
        return self.max_output_tokens or 2000
