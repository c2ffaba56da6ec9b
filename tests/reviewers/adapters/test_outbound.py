import asyncio
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import psutil
import pytest

from reviewhub.core.outbound import Unreachable, post, seconds_to_wait
from tests.support.certificates import Certificate
from tests.support.endpoints import Endpoint, Reply
from tests.support.servers import free_port


def send(url, headers=None, **options):
    return asyncio.run(post(url, b"{}", headers or {}, **options))


def test_a_redirect_is_returned_and_not_followed(endpoint):
    url = endpoint.on("/old", Reply(status=307, headers={"Location": endpoint.on("/new")}))
    assert send(url).status == 307
    assert not endpoint.received("/new")


def test_calls_share_a_connection_but_no_cookies(endpoint):
    url = endpoint.on("/", Reply(headers={"Set-Cookie": "session=1"})).replace("127.0.0.1", "localhost")

    async def ports_after_each_call():
        ports = []
        for _ in range(3):
            await post(url, b"{}", {})
            ours = psutil.Process().net_connections()
            ports += [each.laddr.port for each in ours if each.raddr and each.raddr.port == endpoint.server_port]
        return ports

    first, *later = asyncio.run(ports_after_each_call())
    assert later == [first, first]
    assert [request.headers["Cookie"] for request in endpoint.requests] == [None] * 3


@pytest.mark.parametrize(("size", "overlong"), [(100, False), (101, True), (3_000_000, True)])
def test_a_reply_is_read_only_up_to_the_limit(endpoint, size, overlong):
    reply = send(endpoint.on("/", Reply(body=b"x" * size)), max_bytes=100)
    assert (reply.body, reply.overlong) == (b"x" * 100, overlong)


@pytest.mark.needs("openssl")
def test_a_server_with_an_unknown_certificate_is_surely_sent_nothing(tmp_path):
    with Endpoint(Certificate(tmp_path, "IP:127.0.0.1")) as server, pytest.raises(Unreachable, match="Cert") as raised:
        send(server.on("/"))
    assert (raised.value.sent, server.requests) == (False, [])


def test_a_refused_connection_was_surely_not_sent_and_the_detail_hides_the_path():
    with pytest.raises(Unreachable) as raised:
        send(f"http://127.0.0.1:{free_port()}/hook?token=hidden")
    assert not raised.value.sent
    assert "hidden" not in raised.value.detail


def test_a_dropped_connection_may_have_been_sent_and_is_not_tried_again(endpoint):
    with pytest.raises(Unreachable) as raised:
        send(endpoint.on("/", Reply(drop=True)))
    assert raised.value.sent
    assert len(endpoint.requests) == 1


def test_a_line_break_in_a_header_adds_no_header(endpoint):
    with pytest.raises(Unreachable):
        send(endpoint.on("/"), {"X-Note": "a\r\nX-Other: b"})
    assert not endpoint.requests


def test_a_hanging_host_takes_no_connection_from_another(endpoint):
    async def call_beside_many_that_hang(hanging):
        url = hanging.on("/", Reply(hang=True))
        stuck = [asyncio.create_task(post(url, b"{}", {})) for _ in range(150)]
        await asyncio.to_thread(hanging.wait_for, "/", len(stuck))
        return await asyncio.wait_for(post(endpoint.on("/"), b"{}", {}), 30)

    with Endpoint() as hanging:
        assert asyncio.run(call_beside_many_that_hang(hanging)).status == 200


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("0.5", 0.5), ("9" * 400, 86_400), ("Mon, 01 Jan 2001 00:00:00 GMT", 0), ("nan", None), ("-1", None)],
)
def test_retry_after_is_bounded(header, seconds):
    assert seconds_to_wait(header) == seconds


def test_retry_after_may_be_a_date():
    assert seconds_to_wait(format_datetime(datetime.now(UTC) + timedelta(hours=1))) == pytest.approx(3600, abs=60)
