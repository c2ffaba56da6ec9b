"""Configuration files, read so that every fault can be given its file and line."""

from dataclasses import dataclass
from functools import cached_property
from io import StringIO
from itertools import islice
from typing import Any, Self

from pydantic import Field, ValidationError
from ruamel.yaml import YAML, MappingNode, Node, SequenceNode
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from policies.pack import Destination, GlobalLimits, Pack
from reviewers.spec import ReviewerSpec
from reviewhub.configuration.slips import hint_for, unstorable_in, validated
from reviewhub.core.errors import Invalid, TooLarge
from reviewhub.core.shapes import Shape, cause_of, dotted
from reviewhub.outreach.shapes import Channel, Subscription

Place = tuple[str | int, ...]
MOST_BYTES = 2_000_000
MOST_VALUES = 200_000


class Configuration(Shape):
    limits: GlobalLimits | None = Field(None, alias="global")
    reviewers: list[ReviewerSpec] = []
    destinations: list[Destination] = []
    domains: list[Pack] = []
    notifications: list[Channel] = []
    subscriptions: list[Subscription] = []


@dataclass(frozen=True)
class Fault:
    file: str
    line: int
    place: str
    cause: str

    def __str__(self) -> str:
        return ": ".join(filter(None, (f"{self.file}:{self.line}", self.place, self.cause)))


class Refused(Invalid):
    code = "invalid_configuration"

    def __init__(self, faults: list[Fault]) -> None:
        super().__init__("\n".join(map(str, faults[:20])), faults=[fault.__dict__ for fault in faults[:20]])
        self.faults = faults


def _expanded(value: Any, budget: list[int]) -> Any:
    """With its aliases expanded, which can make a small file very large."""
    budget[0] -= 1
    if budget[0] < 0:
        raise TooLarge(f"A configuration file may hold at most {MOST_VALUES:,} values.")
    if isinstance(value, dict):
        return {key: _expanded(member, budget) for key, member in value.items()}
    return [_expanded(member, budget) for member in value] if isinstance(value, list) else value


def _names(key: Node, step: str | int) -> bool:
    return str(step) in (key.value, str(key.value).lower())


@dataclass(frozen=True)
class Source:
    name: str
    text: bytes | str | None
    content: Configuration
    prefix: Place = ()  # Where the text's top level sits in a whole file.

    @classmethod
    def read(cls, name: str, text: bytes | str, *, section: str | None = None) -> Self:
        """With a `section`, such as "domains", the text is one entry of that section."""
        if len(text) > MOST_BYTES:
            raise TooLarge(f"{name}: a configuration file may be at most {MOST_BYTES // 10**6} MB.")
        try:
            data = _expanded(YAML(typ="safe", pure=True).load(text), [MOST_VALUES])
        except MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise Refused([Fault(name, line, "", f"not valid YAML: {error.problem}{hint_for(text, line)}")]) from None
        except ReaderError as error:
            cause = "it holds a control character" if error.encoding == "unicode" else "save it as UTF-8"
            raise Refused([Fault(name, 1, "", f"not valid text at position {error.position}: {cause}")]) from None
        except TooLarge:
            raise
        except Exception as error:  # For a value such as `!!bool x`, the library raises whatever its conversion does.
            cause = str(error).partition("\n")[0][:200]
            raise Refused([Fault(name, 1, "", f"not valid YAML: {cause}")]) from None
        if data is None:
            raise Refused([Fault(name, 1, "", "there is nothing in it")])
        prefix: Place = () if section is None else (section,) if section == "global" else (section, 0)
        if section:
            data = {section: data if section == "global" else [data]}
        elif isinstance(data, dict):
            data = {key: value for key, value in data.items() if value is not None}
        unread = cls(name, text, Configuration.model_validate({}), prefix)
        if faults := [unread.fault(place, cause) for place, cause in islice(unstorable_in(data), 20)]:
            raise Refused(faults)
        try:
            return cls(name, text, validated(Configuration, data), prefix)
        except ValidationError as failure:
            raise Refused([unread.fault(error["loc"], cause_of(error)) for error in failure.errors()]) from None

    @cached_property
    def root(self) -> Node | None:
        """Parsing takes most of the time of loading a file, and only a fault needs its lines."""
        return YAML(typ="safe", pure=True).compose(self.text) if self.text else None

    def fault(self, place: Place, cause: str) -> Fault:
        place = tuple(step for step in place[len(self.prefix) :] if step != "[key]")
        node, line = self.root, self.root.start_mark.line if self.root else 0
        for step in place:
            if isinstance(node, SequenceNode) and isinstance(step, int) and step < len(node.value):
                node = node.value[step]
                line = node.start_mark.line
            elif isinstance(node, MappingNode) and (pair := [p for p in node.value if _names(p[0], step)]):
                line, node = pair[0][0].start_mark.line, pair[0][1]
            else:
                break
        return Fault(self.name, line + 1, dotted(place), cause)


def as_yaml(document: Any) -> str:
    writer, text = YAML(), StringIO()
    writer.width = 120
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.dump(document, text)
    return text.getvalue()
