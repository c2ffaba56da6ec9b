from typing import Any

from reviewhub.core.models import Change

SYSTEM = "system:reviewhub"
COMMAND_LINE = "system:command-line"


def log_change(actor: str, kind: str, subject: str, *, domain: str = "", **detail: Any) -> None:
    Change.objects.create(actor=actor, kind=kind, subject=subject[:200], domain=domain, detail=detail)
