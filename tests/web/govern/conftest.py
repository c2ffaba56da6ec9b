import pytest


@pytest.fixture
def admin(hub, pages_of):
    return pages_of(hub.admin)


@pytest.fixture
def work_admin(hub, pages_of):
    """An admin of the domain `work`, beside the domain `other`."""
    hub.configure()
    hub.apply({"domains": [{"id": "other"}]})
    return pages_of(hub.account("work-admin", "admin", domains=["work"]))
