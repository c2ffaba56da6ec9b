"""Rows that a case's trail vouches for."""

from datetime import datetime
from typing import Any, ClassVar

from django.db import models

from reviewhub.core.digests import digest
from reviewhub.core.documents import canonical
from reviewhub.core.keys import keyed
from reviewhub.core.rows import Row

# Without the key nobody can search for a collision, so 96 bits will do.
SEAL_LENGTH = 24


class Sealed(Row):
    """`facts` are kept for good. `content` can be erased, and its digest then stands for it."""

    facts: ClassVar[tuple[str, ...]] = ()
    content: ClassVar[tuple[str, ...]] = ()

    digest = models.CharField(max_length=40, default="", help_text="Of the content, once that is erased.")
    erased = models.BooleanField(default=False)

    class Meta:
        abstract = True

    def _cells(self, names: tuple[str, ...]) -> list[Any]:
        cells = [self.__dict__[name] for name in names]
        return [cell.timestamp() if isinstance(cell, datetime) else cell for cell in cells]

    def content_digest(self) -> str:
        return self.digest if self.erased else digest(self._cells(self.content))

    def seal(self) -> str:
        sealed = [self._meta.db_table, self._cells(self.facts), self.content_digest()]
        return keyed("seal", canonical(sealed))[:SEAL_LENGTH]

    def holds_content(self) -> bool:
        return self._cells(self.content) != type(self)()._cells(self.content)

    def erase(self) -> None:
        self.digest, self.erased = self.content_digest(), True
        for name in self.content:
            setattr(self, name, self._meta.get_field(name).get_default())  # type: ignore[union-attr]
