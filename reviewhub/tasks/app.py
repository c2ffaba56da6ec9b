"""The Celery app. The database is the queue, so a message only wakes a lane, and losing one costs a second."""

import logging
import os
import ssl

from celery import Celery
from django.conf import settings

from reviewhub.tasks.outage import Outage

logger = logging.getLogger(__name__)

BROKER = settings.REDIS_URL or "memory://localhost"
QUEUE = "reviewhub"
PUMP = "reviewhub.pump"
SWEEP = "reviewhub.sweep"
# A running worker takes messages at once, so a queue this long means that nobody is listening.
MOST_WAITING = 20

# Celery prefers its own variables to any setting, and they can only be meant for another program.
for _name in [name for name in os.environ if name.startswith("CELERY_")]:
    del os.environ[_name]

app = Celery("reviewhub", fixups=[])
app.conf.update(
    broker_url=BROKER,
    broker_transport=None if settings.REDIS_URL else "reviewhub.tasks.memory:Transport",
    # Left to itself, Kombu trusts any certificate.
    broker_use_ssl={"ssl_cert_reqs": ssl.CERT_REQUIRED} if BROKER.lower().startswith("rediss:") else None,
    broker_transport_options={
        "ack_emulation": False,
        "priority_steps": [0],
        "max_retries": 0,
        "socket_connect_timeout": 3,
        "socket_timeout": 10,
        "socket_keepalive": True,
    },
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_default_queue=QUEUE,
    task_ignore_result=True,
    task_publish_retry=False,
    result_expires=None,
    worker_prefetch_multiplier=0,
    worker_enable_remote_control=False,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    beat_schedule={"sweep": {"task": SWEEP, "schedule": 1.0}},
)

_broker = Outage(logger, "Waking workers")


def publish(lane: str) -> None:
    with _broker.tolerated(), app.producer_or_acquire() as producer:
        try:
            if producer.channel.queue_declare(QUEUE).message_count < MOST_WAITING:
                app.send_task(PUMP, [lane], producer=producer, ignore_result=True)
        except Exception:
            producer.connection.collect()
            raise


def why_redis_is_unreachable() -> str | None:
    with app.connection_for_write() as connection:
        try:
            connection.ensure_connection(max_retries=0)
        except Exception as error:
            return f"Cannot reach Redis at {connection.as_uri()}: {str(error).rstrip('.')}."
    return None
