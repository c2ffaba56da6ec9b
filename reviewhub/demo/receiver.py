"""The demo's destination. It does what any destination should: check the signature, and act once for each key."""

import base64
import os
import threading
from pathlib import Path
from typing import Any

import orjson
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from standardwebhooks import Webhook, WebhookVerificationError

from reviewhub.core.secrets import read_secret
from reviewhub.demo.roster import RECEIVER_SECRET

_writing = threading.Lock()


def make_secret() -> None:
    os.environ[RECEIVER_SECRET] = f"whsec_{base64.b64encode(os.urandom(32)).decode()}"


def _log() -> Path:
    folder: Path = settings.DATA_FOLDER
    return folder / "received.jsonl"


def received() -> list[dict[str, Any]]:
    return [orjson.loads(line) for line in _log().read_bytes().splitlines()] if _log().exists() else []


@csrf_exempt
@require_POST
def receive(request: HttpRequest) -> HttpResponse:
    try:
        message = Webhook(read_secret(RECEIVER_SECRET)).verify(request.body, dict(request.headers))
    except (WebhookVerificationError, ValueError):
        return HttpResponse("The signature is not valid.", status=401, content_type="text/plain")
    with _writing:
        if all(earlier["key"] != message["data"]["key"] for earlier in received()):
            entry = message["data"] | {"at": timezone.now(), "signature": request.headers["webhook-signature"]}
            with _log().open("ab") as log:
                log.write(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE))
    return HttpResponse(status=204)
