import pytest

from tests.support.records import Store


@pytest.fixture
def store(hub):
    hub.configure()
    return Store(hub)
