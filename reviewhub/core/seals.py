"""Rows that a case's trail vouches for."""

from datetime import datetime
from typing import Any, ClassVar

from django.db import models

from reviewhub.core.digests import digest
from reviewhub.core.rows import Row


class Sealed(Row):
    """`facts` are kept for good. `content` can be erased, and its digest then stands for it."""

    facts: ClassVar[tuple[str, ...]] = ()
    content: ClassVar[tuple[str, ...]] = ()

    digest = models.CharField(max_length=40, default="")
    erased = models.BooleanField(default=False)

    class Meta:
        abstract = True

    def _cells(self, names: tuple[str, ...]) -> list[Any]:
        cells = [self.__dict__[name] for name in names]
        return [cell.timestamp() if isinstance(cell, datetime) else cell for cell in cells]

    def content_digest(self) -> str:
        return digest(self._cells(self.content))

    def seal(self) -> str:
        self.digest = self.digest or self.content_digest()
        return digest([self._meta.db_table, self._cells(self.facts), self.digest])

    def erase(self) -> None:
        for name in self.content:
            setattr(self, name, self._meta.get_field(name).get_default())  # type: ignore[union-attr]
        self.erased = True
