"""Cases that a panel reviews and a person then decides, for a domain that `hub.configure` has made."""

from itertools import count

from tests.support.hub import effect

_numbers = count()


def judge(hub, truths, *, by=None, seconds_each=0, **signal):
    """One refund for each truth, `support` or `oppose`. Returns the cases' ids."""
    case_ids = []
    for truth in truths:
        refund = effect("refund", f"order:judged-{next(_numbers)}", amount=5)
        case_ids.append(hub.submitter.send(**{"statement": f"People {truth} this.", "effects": [refund], **signal}))
    hub.run(hub.panel)
    for case_id, truth in zip(case_ids, truths, strict=True):
        hub.jump(seconds=seconds_each)
        answer = {"decision": "APPROVE"} if truth == "support" else {"decision": "REJECT", "reason_code": "WRONG"}
        response = (by or hub.reviewer).decide(case_id, revision=1, **answer)
        assert response.status_code == 201, response.data
    hub.run()
    return case_ids
