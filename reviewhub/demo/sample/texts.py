"""The YAML files beside this one."""

from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Any

from ruamel.yaml import YAML

FOLDER = Path(__file__).parent


def read_sample(name: str) -> Any:
    return YAML(typ="safe").load(FOLDER / f"{name}.yaml")


def filled(value: Any, names: Mapping[str, object]) -> Any:
    """A copy with each $name replaced. One that stands alone keeps the type of its value."""
    if isinstance(value, dict):
        return {key: filled(member, names) for key, member in value.items()}
    if isinstance(value, list):
        return [filled(member, names) for member in value]
    if isinstance(value, str) and "$" in value:
        return names.get(value.removeprefix("$")) or Template(value).substitute(names)
    return value
