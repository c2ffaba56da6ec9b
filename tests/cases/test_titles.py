import pytest

from tests.support.browser import signed_in
from tests.support.hub import effect


@pytest.mark.parametrize(
    ("asked", "title"),
    [
        (effect("refund", "order:7", amount=48), "refund order:7"),
        (effect("refund", "", order="7", amount=48.5), "refund (order: 7, amount: 48.5)"),
        (
            effect("send", "", to="Zoë", body="x" * 99, cc=[], urgent=True),
            f"send (to: Zoë, body: {'x' * 39}…, cc: [], …)",
        ),
        (effect("restart", ""), "restart"),
    ],
)
def test_the_queue_tells_apart_calls_that_have_no_statement(hub, asked, title):
    hub.submitter.ok("signals", effects=[asked])
    hub.run()
    assert f"<bdi>{title}</bdi>" in signed_in(hub.reviewer).get("/queue/").text
