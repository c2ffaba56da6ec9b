import pytest

from tests.support.agents import Commons


@pytest.fixture
def commons(hub):
    hub.configure()
    return Commons(hub)
