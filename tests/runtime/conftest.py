import pytest

from tests.support.main_job import Refunds


@pytest.fixture
def refunds(deployment, endpoint):
    deployment.env["REVIEWHUB_LEASE_SECONDS"] = "3"
    job = Refunds(deployment, endpoint)
    deployment.start()
    return job
