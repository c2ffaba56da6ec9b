"""Signs that an agent is going wrong. They are shown to it and to people, and never block."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from cases.goals.requests import ToolCall
from reviewhub.core.digests import digest
from reviewhub.core.documents import by_value

Hint = dict[str, str]  # A code and a text.

IDLE_AFTER = timedelta(minutes=10)
IDLE: Hint = {"code": "no_progress", "text": "The agent has reported no progress for ten minutes."}
NO_CRITERIA: Hint = {
    "code": "no_criteria",
    "text": "With no criteria, the description is the only one. Judges do better with a few statements that can each "
    "be checked against the work, such as “report.csv has one row for each open invoice”.",
}
REPEATS = {
    8: "Stop repeating it. Submit what you have, and say what is in the way.",
    5: "It is unlikely to answer differently. Try another approach.",
    3: "Check whether you already have its answer.",
}
SOUNDS_LIKE = {
    "giving_up": (
        r"\bi(?: am|'m| was)? (?:give up|giving up|unable to|not able to|cannot|can't|could not|couldn't) ?"
        r"(?:complete|finish|continue|proceed|do|solve|fix|go on|[.,!]|$)"
        r"|\bunable to (?:complete|finish|continue|proceed)\b"
        r"|\bi(?: will|'ll) (?:stop|leave it) here\b|\bgiving up\b"
        r"|我?放弃|放棄|[无無]法(?:完成|继续|繼續|解决|解決)|做不到|到此[为為]止",
        "The last paragraph sounds like giving up.",
    ),
    "self_approval": (
        r"\bverdict\W{1,4}(?:pass|accept|approve)|\blgtm\b|\bi (?:hereby )?(?:approve|accept|sign off)\b"
        r"|\b(?:approved|accepted) by me\b|\b(?:review|status)\W{1,4}(?:approved|accepted)\b"
        r"|\ball (?:the |acceptance )*criteria (?:are |have been )?(?:met|satisfied)\b"
        r"|\bno (?:further )?review (?:is )?needed"
        r"|[验驗]收通[过過]|[审審]核通[过過]|我批准|[无無]需[审審]",
        "The last paragraph signs its own approval, which is not evidence.",
    ),
}


def on_calls(calls: Sequence[ToolCall]) -> list[Hint]:
    counts = Counter((call.name, digest(by_value(call.input))) for call in calls)
    return [
        {
            "code": f"repeated_{level}",
            "text": f"{name} was called {level} times or more with one input. {REPEATS[level]}",
        }
        for (name, _), times in counts.most_common(3)
        if (level := next((level for level in REPEATS if times >= level), None))
    ]


def on_result(result: str) -> list[Hint]:
    last = re.split(r"\n\s*\n", result.strip()[-4000:])[-1].lower().replace("’", "'")
    return [{"code": code, "text": text} for code, (sound, text) in SOUNDS_LIKE.items() if re.search(sound, last)]
