"""The same flow in DBOS, which saves every step. It runs in an environment of its own."""

import asyncio
import sys
from collections import Counter
from itertools import count, islice
from pathlib import Path

import psycopg
from dbos import DBOS, SetWorkflowID

sys.path.insert(0, str(Path(__file__).parents[1]))
from workload import REVIEW, REVIEWERS, request

PAGE = 50

DBOS(config={"name": "peer", "system_database_url": sys.argv[1], "enable_otlp": False, "log_level": "ERROR"})
destination = psycopg.connect(sys.argv[1], autocommit=True)
# The person learns here that a case is ready, so that DBOS pays for no polling.
ready = asyncio.Queue()


@DBOS.step()
async def review(name):
    return {"reviewer": name, **REVIEW}


@DBOS.step()
async def aggregate(reviews):
    return Counter(review["verdict"] for review in reviews).most_common(1)[0][0]


@DBOS.step()
async def deliver(key):
    destination.execute("INSERT INTO delivered VALUES (%s, 'refund') ON CONFLICT DO NOTHING", [key])


@DBOS.workflow()
async def case(signal):
    await DBOS.set_event_async("leaning", await aggregate(await asyncio.gather(*map(review, REVIEWERS))))
    loop.call_soon_threadsafe(ready.put_nowait, signal["id"])
    if await DBOS.recv_async("person", timeout_seconds=600) == "approve":
        await deliver(signal["id"])


async def put_through(numbers):
    handles = []
    for signal in map(request, numbers):
        with SetWorkflowID(signal["id"]):
            handles.append(await DBOS.start_workflow_async(case, signal))
    for waiting in [await ready.get() for _ in handles]:
        await DBOS.send_async(waiting, "approve", "person")
    for handle in handles:
        await handle.get_result()


async def main():
    DBOS.launch()
    numbers = count()
    while line := await asyncio.to_thread(sys.stdin.readline):
        wanted = islice(numbers, int(line))
        while page := list(islice(wanted, PAGE)):
            await put_through(page)
        print("done", flush=True)


loop = asyncio.new_event_loop()
loop.run_until_complete(main())
