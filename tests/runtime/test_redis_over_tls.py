import pytest

from tests.support.certificates import Certificate
from tests.support.servers import Redis

pytestmark = pytest.mark.needs("redis-server", "openssl")


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    certificate = Certificate(tmp_path_factory.mktemp("tls"), "IP:127.0.0.1")
    with Redis(certificate) as server:
        yield server.url, certificate.file


def test_a_redis_that_cannot_prove_its_name_is_refused(embedded, secured):
    url, trusted = secured
    for unproven in (url, f"{url.replace('127.0.0.1', 'localhost')}?ssl_ca_certs={trusted}"):
        result = embedded.run("worker", check=False, env={"REVIEWHUB_REDIS_URL": unproven}, timeout=60)
        assert (result.returncode, "certificate verify failed" in result.stderr) == (1, True)


def test_a_private_authority_can_be_named_in_the_address(embedded, secured):
    url, trusted = secured
    embedded.env["REVIEWHUB_REDIS_URL"] = f"{url}?ssl_ca_certs={trusted}"
    worker = embedded.process("worker", ready="is working").start()
    assert (worker.stop(), "ERROR" in worker.output()) == (0, False)
