"""What a person sends to decide a case."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cases.vocabulary import Choice
from policies.signal import MAX_EFFECTS, EffectRequest, Sent
from reviewhub.core.shapes import Moment, Name, Text

Reason = Annotated[Text, Field(max_length=10_000)]


def _as_request(effect: Any) -> Any:
    """An edit often sends back the effects that the case showed, with the keys that only ReviewHub sets."""
    shown_only = ("status", "via", "risk", "position", "key", "reason", "redeemed", "attempts", "expires_at")
    return (
        {key: value for key, value in effect.items() if key not in shown_only} if isinstance(effect, dict) else effect
    )


class DecisionRequest(Sent):
    decision: Choice
    revision: int = Field(ge=0, le=1_000_000, description="The revision that the person saw.")
    reason: Reason = Field("", description="Needed for all but an approval below R3.")
    reason_code: Annotated[Text, Field(max_length=64)] = ""
    effects: list[Annotated[EffectRequest, BeforeValidator(_as_request)]] | None = Field(
        None, max_length=MAX_EFFECTS, description="With EDIT: the whole new list."
    )
    qualifications: list[Name] = Field(default_factory=list, max_length=20)
    confirm_repeat: bool = Field(False, description="Run an effect although its business key has been used.")
    until: Moment | None = Field(None, description="With DEFER: when to come back at the latest.")
    wake_on: Literal["evidence", "primary_source"] | None = Field(None, description="With DEFER: what to wait for.")
    scope: Literal["case", "subject", "source"] = Field("case", description="With QUARANTINE.")

    @model_validator(mode="after")
    def _fits_its_decision(self) -> Self:
        if (self.decision == Choice.EDIT) != (self.effects is not None):
            raise ValueError("EDIT, and no other decision, needs effects")
        if (self.until or self.wake_on) and self.decision != Choice.DEFER:
            raise ValueError("only DEFER takes until or wake_on")
        return self
