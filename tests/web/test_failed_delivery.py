from effects.webhooks import Result, Sent
from tests.support.browser import signed_in
from tests.support.steps import NOTE, decided


def test_a_case_whose_delivery_failed_does_not_say_that_nothing_is_in_the_way(hub):
    hub.configure()
    hub.destination = lambda payload: Sent(Result.REFUSED)
    case_id = decided(hub, NOTE)
    hub.run()
    page = signed_in(hub.reviewer).get(f"/cases/{case_id}/").text
    assert ("A delivery failed" in page, "is in the way" in page) == (True, False)
