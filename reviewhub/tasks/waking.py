"""The sender for reviewhub.core.wake. It loads Celery only when there is something to send."""


def send_wake_up(lane: str) -> None:
    from reviewhub.tasks.app import publish

    publish(lane)
