"""`hub.goals`."""

from reviewhub_client.steps import Namespace, T


class Goals(Namespace[T]):
    pass
