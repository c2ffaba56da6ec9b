from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO

import webencodings

from reviewhub.core.errors import Invalid
from reviewhub.importing.reading import NeedsOption


@contextmanager
def as_text(file: IO[bytes], encoding: str) -> Iterator[IO[str]]:
    """A copy on disk, because it is read twice and the original may be a pipe."""
    with TemporaryFile("w+", encoding="utf-8", newline="") as text:
        line = 1
        try:
            for piece in webencodings.iter_decode(file, encoding, errors="strict")[0]:
                line += piece.count("\n")
                text.write(piece)
        except LookupError:
            raise Invalid(f"There is no encoding named {encoding!r}. Try windows-1252, gbk or shift_jis.") from None
        except UnicodeError:
            advice = "Save the file as CSV UTF-8, or name its encoding, such as --encoding windows-1252."
            raise NeedsOption(f"Line {line} is not {encoding} text.", "encoding", advice) from None
        yield text
