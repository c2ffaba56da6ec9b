import threading

from django.db import connection, connections, transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewhub.core.changes import log_change
from reviewhub.core.models import Change
from reviewhub.metrics.following import Gap, Place, end_of


@settings(derandomize=True, deadline=None)
@given(st.sets(st.integers(0, 30)))
def test_what_is_left_of_a_gap_is_exactly_the_ids_not_seen(seen):
    left = [one for gap in Gap(5, 25, 0, 0).without(sorted(seen)) for one in range(gap.first, gap.last + 1)]
    assert left == [one for one in range(5, 26) if one not in seen]


def test_each_row_is_read_once_in_whatever_order_they_commit(hub):
    place, read = Place(first := end_of(Change)), []
    for step in (9, 2, 14, 1, 8, 3, 15, 5, 4):
        Change.objects.create(id=first + step)
        place = Place.load(**place.document())
        read += [row_id - first for (row_id,) in place.read_on(Change, 2)]
    assert read == [9, 2, 14, 1, 8, 3, 15, 5, 4]


def test_a_transaction_is_waited_for_however_long_it_stays_open(hub):
    written, may_commit = threading.Event(), threading.Event()

    def write_slowly():
        with transaction.atomic():
            log_change("test", "slow", "")
            written.set()
            may_commit.wait(60)
        connections.close_all()

    place, writer = Place(end_of(Change)), threading.Thread(target=write_slowly)
    writer.start()
    assert written.wait(60)
    if connection.vendor != "postgresql":  # SQLite lets nobody write past an open transaction.
        may_commit.set()
    log_change("test", "quick", "")
    read = place.read_on(Change, 10, "kind")
    hub.jump(days=1)
    read += place.read_on(Change, 10, "kind")
    may_commit.set()
    writer.join()
    read += place.read_on(Change, 10, "kind")
    order = ["quick", "slow"] if connection.vendor == "postgresql" else ["slow", "quick"]
    assert ([kind for _, kind in read], place.gaps) == (order, [])
