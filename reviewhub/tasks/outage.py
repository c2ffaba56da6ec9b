"""Work that is tried again every second would otherwise log the same failure every second."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import kombu.exceptions
from django import db
from django.conf import settings

UNREACHABLE: tuple[type[Exception], ...] = (db.OperationalError, db.InterfaceError, kombu.exceptions.OperationalError)
if settings.REDIS_URL:  # The library costs the one-process set-up 7 MB.
    import redis

    UNREACHABLE += (redis.RedisError,)


class Outage:
    """Logs when an activity starts to fail and when it works again."""

    def __init__(self, logger: logging.Logger, activity: str) -> None:
        self._logger = logger
        self._activity = activity
        self._failure: type[Exception] | None = None

    @contextmanager
    def tolerated(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if type(error) is not self._failure:
                unexpected = not isinstance(error, UNREACHABLE)
                self._logger.error("%s failed and will be tried again: %s", self._activity, error, exc_info=unexpected)
            self._failure = type(error)
        else:
            if self._failure:
                self._logger.info("%s works again", self._activity)
            self._failure = None
