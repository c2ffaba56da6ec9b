"""The sender and the person of the flow benchmark. They call what the API calls, permissions included."""

import os
import sys
import time
from itertools import count, islice
from pathlib import Path

import django

sys.path.insert(0, str(Path(__file__).parents[3]))
os.environ["DJANGO_SETTINGS_MODULE"] = "reviewhub.settings"
django.setup()

from cases.intake.arrival import Receipt  # noqa: E402
from cases.intake.receiving import receive_signals  # noqa: E402
from cases.models import Case  # noqa: E402
from cases.people.decisions import decide_case  # noqa: E402
from cases.people.queue import waiting_for  # noqa: E402
from cases.people.request import DecisionRequest  # noqa: E402
from cases.vocabulary import ACTING, label_of  # noqa: E402
from policies.access import Access  # noqa: E402
from reviewhub.core import wake  # noqa: E402
from reviewhub.core.accounts import find_account  # noqa: E402
from reviewhub.tasks.waking import send_wake_up  # noqa: E402
from tests.bench.workload import request  # noqa: E402

PAGE = 50
PAUSE = 0.05


def put_through(total, numbers, sender, person):
    for sent in range(0, total, PAGE):
        batch = [request(number) for number in islice(numbers, min(PAGE, total - sent))]
        answers = receive_signals(Access.of(sender), batch)
        assert all(isinstance(answer, Receipt) for answer in answers), answers
    decided = 0
    while decided < total:
        page = list(waiting_for(Access.of(person)).values_list("id", "revision")[:PAGE])
        for case_id, revision in page:
            approval = DecisionRequest(decision="APPROVE", revision=revision, reason="The courier confirms the loss.")
            decide_case(Access.of(person), label_of(case_id), approval)
        decided += len(page)
        if not page:
            time.sleep(PAUSE)
    while Case.objects.filter(status__in=ACTING).exists():
        time.sleep(PAUSE)


wake.connect(send_wake_up)
cast = count(), find_account("submitter"), find_account("reviewer")
for line in sys.stdin:
    put_through(int(line), *cast)
    print("done", flush=True)
