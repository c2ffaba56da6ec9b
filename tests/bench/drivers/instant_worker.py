"""`reviewhub`, with reviewers that answer at once and a destination that is one row in a table."""

import os
import sys
from pathlib import Path

import django
import psycopg

sys.path.insert(0, str(Path(__file__).parents[3]))
os.environ["DJANGO_SETTINGS_MODULE"] = "reviewhub.settings"
django.setup()


def main():
    from cases.panel.lane import PanelLane
    from effects.lane import EffectLane
    from effects.webhooks import Result, Sent
    from reviewers.exchange import Answer, Review
    from reviewhub import cli
    from reviewhub.tasks.lanes import LANES
    from tests.bench.workload import REVIEW

    destination = psycopg.connect(os.environ["REVIEWHUB_DATABASE_URL"], autocommit=True)

    async def ask(version, spec, brief):
        return Answer(Review.model_validate(REVIEW))

    async def send(to, key, body):
        destination.execute("INSERT INTO delivered VALUES (%s, 'refund') ON CONFLICT DO NOTHING", [key])
        return Sent(Result.DELIVERED, http_status=200)

    LANES.update(panel=PanelLane(ask), effects=EffectLane(send))
    cli.main()


main()
