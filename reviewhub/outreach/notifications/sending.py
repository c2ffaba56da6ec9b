"""One message through Apprise. Its URL is a secret, so nothing that Apprise says is logged or shown as it said it."""

import asyncio
import logging
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING

from effects.webhooks import Result, Sent
from reviewhub.core.secrets import MissingSecret, read_secret
from reviewhub.outreach.notifications.messages import Message
from reviewhub.outreach.shapes import Channel

if TYPE_CHECKING:
    from apprise import NotifyBase

SLOTS = 4
SECONDS_ALLOWED = 25
# These run a program, or use a desktop, a device or the log of the machine that ReviewHub runs on.
LOCAL_PLUGINS = frozenset({"blink1", "cups", "dbus", "glib", "gnome", "macosx", "swiftdialog", "syslog", "windows"})
EMAIL_PLUGIN = "email"

_sending = threading.local()


class Unusable(Exception):
    pass


def _overhear(record: logging.LogRecord) -> bool:
    getattr(_sending, "complaints", []).append(record.getMessage())
    return False


@cache
def _take_over_logs() -> None:
    logger = logging.getLogger("apprise")
    logger.propagate = False
    logger.setLevel(logging.WARNING)
    logger.addFilter(_overhear)
    logger.addHandler(logging.NullHandler())
    for name in ("urllib3.connection", "urllib3.connectionpool"):  # They name the path, which holds the token.
        logging.getLogger(name).addFilter(lambda record: not hasattr(_sending, "complaints"))


def service_for(channel: Channel, address: str = "") -> "NotifyBase":
    """With an `address`, it sends there and to nobody whom the URL names."""
    _take_over_logs()
    from apprise import Apprise, AppriseAsset
    from apprise.plugins import N_MGR, url_to_dict

    try:
        url = read_secret(channel.url_env)
    except MissingSecret as missing:
        raise Unusable(str(missing)) from None
    not_a_url = Unusable(f"{channel.url_env} does not hold a URL that Apprise can use")
    try:
        parts = url_to_dict(url)  # type: ignore[no-untyped-call]
    except Exception:
        raise not_a_url from None
    if not parts:
        raise not_a_url
    plugin = N_MGR[parts["schema"]].__module__.split(".")[2]
    if plugin in LOCAL_PLUGINS:
        raise Unusable(f"{channel.url_env} names a service that acts on this machine, which is not allowed")
    if channel.to == "people":
        if plugin != EMAIL_PLUGIN:
            raise Unusable(f"a channel to people needs a mailto:// or mailtos:// URL in {channel.url_env}")
        parts |= {"targets": [address] if address else [], "cc": None, "bcc": None}
    parts.setdefault("overflow", "split")  # Otherwise a digest that is too long is sent whole, and refused each time.
    looks = {"app_id": "ReviewHub", "app_desc": "ReviewHub", "app_url": "", "image_url_mask": "", "image_url_logo": ""}
    asset = AppriseAsset(**looks, allow_path=[], http_redirects=False, pgp_autogen=False, pem_autogen=False)  # type: ignore[arg-type]
    if (service := Apprise.instantiate(parts, asset)) is None:
        raise not_a_url
    return service


def _cause_in(complaints: list[str]) -> str:
    said = " ".join(complaints).lower()
    if status := re.search(r"error=([1-5]\d\d)\b", said):
        return f"answered {status[1]}"
    if "connection" in said:
        return "could not be reached, or refused the sign-in"
    return "did not take the message"


def _notify(channel: Channel, address: str, message: Message) -> Sent:
    _sending.complaints = []
    try:
        service = service_for(channel, address)
        tone = "warning" if message.urgent else "info"
        # For a service that takes only Markdown, as Teams does, Apprise would escape the links in plain text.
        form = "markdown" if service.resolve_format("text") == "markdown" else "text"
        body = message.markdown if form == "markdown" else message.body
        if service.notify(body=body, title=message.title, notify_type=tone, body_format=form):
            return Sent(Result.DELIVERED)
        return Sent(Result.ERROR, f"{service.service_name} {_cause_in(_sending.complaints)}.")
    except Unusable as error:
        return Sent(Result.REFUSED, f"Nothing was sent, as {error}.")
    except Exception as error:
        return Sent(Result.ERROR, f"Apprise failed with {type(error).__name__}.")
    finally:
        del _sending.complaints


@cache
def _threads_of(name: str) -> ThreadPoolExecutor:
    """Apprise blocks. On shared threads, a channel that hangs would hold up other channels and every name look-up."""
    return ThreadPoolExecutor(SLOTS, thread_name_prefix=f"notify-{name}")


async def send_message(channel: Channel, address: str, message: Message) -> Sent:
    return await asyncio.wrap_future(_threads_of(channel.id).submit(_notify, channel, address, message))
