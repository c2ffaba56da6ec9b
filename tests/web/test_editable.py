import pytest

from tests.support.steps import EMAIL, act, refusal, waiting


@pytest.mark.parametrize("editable", [True, False])
def test_a_case_offers_an_edit_only_if_its_sender_can_run_one(hub, reviewer, editable):
    hub.configure()
    page = reviewer.get(f"/cases/{waiting(hub, EMAIL, editable=editable)}/").content.decode()
    assert ('value="EDIT"' in page, 'value="APPROVE"' in page) == (editable, True)


def test_a_case_that_cannot_be_edited_stays_so_in_later_revisions(hub):
    hub.configure()
    case_id = waiting(hub, EMAIL, editable=False)
    act(hub.submitter, case_id, "evidence", text="A receipt.")
    assert refusal(hub.reviewer.decide(case_id, "EDIT", effects=[EMAIL])) == (409, "not_editable")
    assert hub.reviewer.decide(case_id).status_code == 201
