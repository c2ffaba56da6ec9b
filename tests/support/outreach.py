"""What is on the other end of notifications and subscriptions: a mail server, a chat room and a subscriber."""

import base64
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller
from standardwebhooks import Webhook

from tests.support.servers import free_port

SECRET = base64.b64encode(b"a secret that only the tests know").decode()
ROOM_TOKEN = "room-token-4711"


class MailServer(Controller):
    """`letters` are (recipients, message). It refuses the addresses in `unknown`."""

    def __init__(self):
        super().__init__(self, hostname="127.0.0.1", port=free_port(), server_hostname="localhost", ready_timeout=60)
        self.letters, self.unknown = [], set()
        self.url = f"mailto://127.0.0.1:{self.port}?from=hub@example.com"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown:
            return "550 No such person"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.letters.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"

    def take_names(self):
        """Who has had a letter since this was last asked."""
        names = sorted(address.partition("@")[0] for addresses, _ in self.letters for address in addresses)
        self.letters.clear()
        return names


class Room:
    """A Mattermost incoming webhook, which takes what Slack's does."""

    def __init__(self, endpoint, token=ROOM_TOKEN):
        self.endpoint, self.path = endpoint, f"/hooks/{token}"
        self.url = f"mmost://127.0.0.1:{endpoint.server_port}/{token}"
        self.answer()

    def answer(self, *answers):
        self.endpoint.on(self.path, *answers)

    @property
    def texts(self):
        return [request.json["text"] for request in self.endpoint.received(self.path)]


def verified(endpoint, path="/events"):
    return [Webhook(SECRET).verify(request.body, dict(request.headers)) for request in endpoint.received(path)]


def connect(hub):
    """From here on `hub.run()` also does the work of the two lanes, last, as they only follow the others."""
    # Conftests import this module before Django is set up.
    from reviewhub.outreach.notifications.lane import NotificationLane
    from reviewhub.outreach.subscriptions.lane import SubscriptionLane

    hub.notifications, hub.subscriptions, run = NotificationLane(), SubscriptionLane(), hub.run

    def run_all(*lanes):
        run(*lanes)
        if not lanes:
            run(hub.notifications, hub.subscriptions)

    hub.run = run_all
