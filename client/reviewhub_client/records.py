"""`hub.records`."""

from reviewhub_client.steps import Namespace, T


class Records(Namespace[T]):
    pass
