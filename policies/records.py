"""What a record says, the seven effects that change one, and a domain's limits on them."""

import unicodedata
from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from policies.signal import Sent
from policies.spans import Seconds
from policies.vocabulary import RECORD, Risk
from reviewhub.core.shapes import Moment, Name, Shape, Text, read_shape

DAY = 86400
MOST_PARTS = 20


class Operation(StrEnum):
    ASSERT = "assert"
    QUALIFY = "qualify"
    DISPUTE = "dispute"
    RETRACT = "retract"
    SUPERSEDE = "supersede"
    MERGE = "merge"
    SPLIT = "split"

    @property
    def action(self) -> str:
        """The action that every domain has for it."""
        return f"{RECORD}.{self}"


BUILT_IN = {operation.action: operation for operation in Operation}
USUAL_RISK = dict.fromkeys(Operation, Risk.R1) | {Operation.MERGE: Risk.R2, Operation.SPLIT: Risk.R2}


def operation_named(action: str) -> Operation | None:
    """`record.merge`, `merge` and `merge_records` all merge."""
    return Operation.__members__.get(action.removeprefix(f"{RECORD}.").partition("_")[0].upper())


def plain(text: str) -> str:
    """Without the differences that do not make another statement: case, spacing, width and a full stop."""
    seen = (char for char in unicodedata.normalize("NFKC", text) if unicodedata.category(char) != "Cf")
    return " ".join("".join(seen).casefold().split()).rstrip(" .!。")


def _says_something(text: str) -> str:
    if not plain(text):
        raise ValueError("write something")
    return text.strip()


Sentence = Annotated[Text, Field(max_length=10_000), AfterValidator(_says_something)]
Term = Annotated[Name, AfterValidator(str.strip)]
Version = Annotated[int, Field(ge=1, le=1_000_000, description="The version of the record that was seen.")]


class Wording(Sent):
    """A claim; with a `subject`, about an entity; with a `predicate` and an `object` too, a relation."""

    statement: Sentence
    subject: Term = ""
    predicate: Term = ""
    object: Term = ""
    valid_from: Moment | None = None
    valid_until: Moment | None = None

    @model_validator(mode="after")
    def _is_well_formed(self) -> Self:
        if (self.predicate or self.object) and not (self.subject and self.predicate and self.object):
            raise ValueError("a relation needs a subject, a predicate and an object")
        if self.valid_from and self.valid_until and self.valid_until < self.valid_from:
            raise ValueError("valid_until is before valid_from")
        return self

    def words(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(Wording.model_fields), exclude_defaults=True)


class Seen(Sent):
    version: Version


class Assertion(Wording):
    version: Version | None = Field(None, description="Of the candidate. Without one, it makes a new record.")


class Qualification(Seen):
    qualification: Sentence


class Dispute(Seen):
    reason: Sentence


class Retraction(Dispute):
    dispute: Name = Field("", description="The case that disputed the record. Without one, an authority decides.")


class Succession(Seen, Wording):
    pass


class Merger(Seen):
    into: Name
    into_version: Version


class Division(Seen):
    parts: list[Wording] = Field(min_length=2, max_length=MOST_PARTS)


PARAMS: dict[Operation, type[Sent]] = {
    Operation.ASSERT: Assertion,
    Operation.QUALIFY: Qualification,
    Operation.DISPUTE: Dispute,
    Operation.RETRACT: Retraction,
    Operation.SUPERSEDE: Succession,
    Operation.MERGE: Merger,
    Operation.SPLIT: Division,
}


def read_params(operation: Operation, params: dict[str, Any], of_signal: dict[str, str]) -> Any:
    """An assertion takes from its signal the words that it leaves out."""
    return read_shape(PARAMS[operation], of_signal | params if operation == Operation.ASSERT else params)


def changes_records(effects: list[dict[str, Any]]) -> bool:
    return any(effect["via"] == RECORD for effect in effects)


class RecordPolicy(Shape):
    """How a domain curates its records."""

    disputes: int = Field(3, ge=0, le=3, description="How often one record may be disputed.")
    daily_disputes: int = Field(5, ge=0, le=10_000, description="How many one account may make in 24 hours.")
    resubmissions: int = Field(3, ge=0, le=3)
    cool_down: Seconds = Field(DAY, description="From a rejection or a retraction to the next submission.")
    stalls_after: Seconds = Field(7 * DAY, description="A record's case that is undecided so long goes to a person.")
    one_way: dict[Name, Name | None] = Field(
        {"before": "after", "precedes": "follows", "causes": "caused by", "part of": "contains"},
        description="Predicates that cannot hold both ways, each with its converse if it has one.",
    )
