"""A backup's file: gzipped JSON Lines. A header, then each table followed by its rows in batches, then an end mark."""

import gzip
import os
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import orjson
from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from reviewhub.core.errors import Invalid

START = b'{"reviewhub_backup":'
END = b'"end"\n'


class Header(BaseModel):
    reviewhub_backup: Literal[1] = 1
    release: str
    taken_at: AwareDatetime
    secret_key: str = Field(repr=False)
    migrations: list[tuple[str, str]]


def is_backup(path: Path) -> bool:
    try:
        with gzip.open(path) as file:
            return file.read(len(START)) == START
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False


@contextmanager
def writing_archive(path: Path, header: Header) -> Iterator[Callable[[Any], object]]:
    """The file is its owner's alone, and appears only once it is whole."""
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or is_backup(path))):
        raise Invalid(f"{path} exists and is not a backup, so it is left alone. Name another file.")
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as raw:
            with gzip.GzipFile("", "wb", compresslevel=3, fileobj=raw) as file:
                file.write(header.model_dump_json().encode() + b"\n")
                yield lambda part: file.write(orjson.dumps(part, option=orjson.OPT_APPEND_NEWLINE))
                file.write(END)
            raw.flush()
            os.fsync(descriptor)
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)


def _lines(path: Path) -> Iterator[bytes]:
    """Damage shows at the latest after the last line, where gzip compares its checksum."""
    damaged, line = f"{path} is damaged or incomplete, so nothing was restored", b""
    try:
        with gzip.open(path) as file:
            for line in file:
                if line != END:
                    yield line
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Invalid(f"{damaged}: {error}.") from None
    if line != END:
        raise Invalid(f"{damaged}: its end is missing.")


def check_archive(path: Path) -> Header:
    """Reads the whole file, so that a damaged one is refused before anything is touched."""
    if not is_backup(path):
        raise Invalid(f"{path} is not a ReviewHub backup, or its start is damaged.")
    lines = _lines(path)
    first = next(lines)
    for _ in lines:
        pass
    try:
        return Header.model_validate_json(first)
    except ValidationError:
        raise Invalid(f"{path} has a format that this release cannot read. Use the release that made it.") from None


def parts_of(path: Path) -> Iterator[Any]:
    """After the header: a table's description is an object, and a batch of its rows is an array."""
    lines = _lines(path)
    next(lines)
    return map(orjson.loads, lines)
