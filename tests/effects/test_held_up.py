import threading

from effects.lane import EffectLane
from effects.models import Attempt
from effects.webhooks import Result, Sent
from reviewhub.core.flights import shared_loop
from tests.support.servers import eventually
from tests.support.steps import NOTE, decided, effects_of


def test_a_worker_that_stood_still_after_the_gate_sends_nothing_until_it_has_passed_the_gate_again(hub, settings):
    sent, woken = [], threading.Event()

    async def send(destination, key, body):
        sent.append(key)
        return Sent(Result.DELIVERED)

    hub.configure()
    hub.effects = EffectLane(send)
    case_id = decided(hub, NOTE)
    shared_loop().call_soon_threadsafe(woken.wait, 60)
    hub.effects.work()
    lease, settings.LEASE_SECONDS = settings.LEASE_SECONDS, 0
    woken.set()
    eventually(hub.effects.airspace.landed)  # Or the lane would renew its lease for no time, and then find it lost.
    hub.run()
    assert (sent, [attempt.result for attempt in Attempt.objects.all()]) == ([], ["not_taken"])

    settings.LEASE_SECONDS = lease
    hub.wait(seconds=2)
    assert (len(sent), effects_of(hub, case_id)[0]["status"]) == (1, "committed")
