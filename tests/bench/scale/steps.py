"""One use of each route that writes, of each command, and of each timer."""

import inspect
import json
import os
from functools import partial
from io import StringIO
from pathlib import Path

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import resolve

from cases import domain_state
from reviewhub import cli
from reviewhub.core.digests import digest
from reviewhub.outreach.models import Outlet
from reviewhub.tasks import lanes
from reviewhub.web.govern.configuring import stored_limits
from tests.bench.scale.scene import SUBSCRIPTION, WHY, pack
from tests.bench.workload import DOMAIN, configuration
from tests.support.records import COUNTER
from tests.support.routes import routes
from tests.test_every_url import body_for

AS_USUAL, HERE, OVER, NOTE = {}, {"domain": DOMAIN}, {"take_over": True}, {"note": "So."}
# Each is one call to the outside, and reads only its own configuration.
CALLS_OUT = {"notifications/<str:name>/test", "reviewers/<str:name>/sample"}
CALLS_OUT |= {f"api/v1/{section}/<str:id>/test" for section in ("notifications", "subscriptions")}
TIMED_ELSEWHERE = {"backup", "restore", "import", "export", "evaluate", "serve", "worker"}
OF_ONE_SIZE = {"demo"}


def api_writes(scene):
    """By path, what differs from the usual body. Anything after # only names the step."""
    case, record, agent = f"review-cases/{scene.waiting}", f"records/{scene.record['id']}", {"by": scene.worker}
    sender, version = {"by": scene.sender}, {"version": scene.record["version"]}
    return {
        **dict.fromkeys(("signals", "review-cases", "goals", "records", "quarantines"), HERE),
        **dict.fromkeys(("signals/alertmanager", "signals/cloudevents", "me/notifications"), AS_USUAL),
        **{f"quarantines#{scope}": HERE | {"scope": scope, "value": "first"} for scope in ("subject", "domain")},
        **{f"{case}/{act}": {} for act in ("evidence", "human-decisions", "escalate", "quarantine", "assign")},
        **{f"{case}/{act}": {} for act in ("comments", "dependencies")},
        **{f"review-cases/{scene.resolved}/{act}": {} for act in ("labels", "appeal", "erase", "recompute")},
        f"{case}/cancel": sender,
        f"review-cases/{scene.resolved}/undo": {"key": scene.ran},
        f"review-cases/{scene.reopening}/reopen": {},
        f"review-cases/{scene.deferred}/resume": {},
        f"review-cases/{scene.storm}/incident": {},
        f"review-cases/{scene.granted}/redeem": sender,
        f"review-cases/{scene.redeemed}/result": sender,
        f"review-cases/{scene.seated}/reviews": agent,
        **{f"effects/{scene.failed}/{act}": {} for act in ("retry", "reconcile")},
        "goals/claim": agent | {"expected": 204},
        f"goals/{scene.claimed}": agent | {"expected": 409},
        **{f"goals/{scene.claimed}/{act}": agent for act in ("submissions", "progress", "tools")},
        f"goals/{scene.planning}/plan": agent,
        f"goals/{scene.unstarted}/approve": {},
        f"goals/{scene.claimed}/take-over": {},
        **{f"goals/{scene.stuck}/{act}": NOTE | {"revision": 2} for act in ("retry", "done", "abandon")},
        **{f"{record}/{act}": version for act in ("qualify", "retract", "supersede", "split")},
        f"{record}/dispute": version | {"evidence": COUNTER},
        f"{record}/merge": version | {"into": scene.twin["id"], "into_version": scene.twin["version"]},
        f"records/{scene.rejected['id']}/resubmit": {"version": scene.rejected["version"]},
        f"standing/{DOMAIN}/worker/enrolment": agent | {"enrolled": False},
        f"standing/{DOMAIN}/worker/sanctions": {"case": scene.record["case_id"]},
        f"sanctions/{scene.sanction}/appeal": {"by": scene.rogue},
        f"sanctions/{scene.sanction}/lift": {},
        "reviewers/first/breaker": {},
        **{f"domains/{DOMAIN}/{act}": {} for act in ("stop", "incident", "restore-autonomy", "simulate", "drift")},
        **{f"domains/{DOMAIN}/{act}": {"policy": scene.text} for act in ("backtest", "drafts")},
        **{f"domains/{DOMAIN}/{act}": OVER for act in ("roll-back", "autonomy")},
        f"drafts/{scene.draft}/close": OVER | {"activate": True},
        f"certificates/{scene.certificate}/switch": {},
        **{f"quarantines/{scene.quarantine}/{act}": {} for act in ("lift", "share")},
        f"locks/{scene.lock}/lift": {},
        "configuration": {},
        **{section: {"id": "another"} for section in ("notifications", "subscriptions")},
        **{f"notifications/team/{act}": {} for act in ("retry", "remove")},
        **{f"subscriptions/feed/{act}": {} for act in ("retry", "remove", "skip-failed")},
    }


def page_writes(scene):
    """By path, the form's fields besides a reason."""
    case, record = f"cases/{scene.waiting}", f"records/{scene.record['id']}"
    no_rows = {f"{rows}-{count}_FORMS": 0 for rows in ("evidence", "effects") for count in ("TOTAL", "INITIAL")}
    one_row = no_rows | {"evidence-TOTAL_FORMS": 1, "evidence-0-text": "Seen.", "statement": "It is so."}
    change = one_row | {"version": scene.record["version"], "qualification": "Mostly.", "parts": "One.\nTwo."}
    role, activate = {"role": "reviewer", "place": DOMAIN}, {"do": "activate", **OVER}
    channel = {"url_env": "REVIEWHUB_KEY_CHAT", "to": "team", "about": "goal", "priority": "P4"}
    reviewer, stays = {"url": "http://127.0.0.1:9/", "roles": "primary", "enabled": True}, {"expected": 200}
    (destination,), people = configuration()["destinations"], f"people/{scene.sender.account.pk}"
    return {
        "cases/new/": HERE | one_row | {"nonce": 1},
        f"{case}/": {"decision": "APPROVE", "revision": 1},
        f"{case}/live/": stays | {"deciding": 1, "revision": 1},
        f"{case}/comments/": {"text": "Seen."},
        **dict.fromkeys((f"{case}/skip/", f"{case}/do/escalate/", f"cases/{scene.resolved}/recompute/"), AS_USUAL),
        "queue/next/": {},
        "queue/bulk/": {"decision": "APPROVE", "case": scene.waiting, f"revision-{scene.waiting}": 1},
        "cases/import/": lambda: HERE | {"file": SimpleUploadedFile("rows.csv", b"statement\nIt is so.\n")},
        **{f"cases/import/{scene.upload}/{act}": {"rename": "claim"} for act in ("", "stop/")},
        "goals/new/": HERE | {"nonce": 1, "description": "Do it.", "difficulty": "normal"},
        f"goals/{scene.stuck}/": NOTE | {"act": "done", "revision": 2},
        "records/new/": HERE | one_row,
        **{f"{record}/{act}/": change for act in ("dispute", "qualify", "supersede", "split", "retract")},
        f"{record}/merge/": change | {"into": scene.twin["id"]},
        f"records/{scene.rejected['id']}/resubmit/": one_row | {"version": scene.rejected["version"]},
        f"agents/{DOMAIN}/worker/misconduct": {"misconduct": "flooding", "case": scene.record["case_id"]},
        **dict.fromkeys((f"sanctions/{scene.sanction}/lift", f"quarantines/locks/{scene.lock}/lift"), AS_USUAL),
        **dict.fromkeys(("operations/stop", "incidents/declare", "setup/sample", "setup/reviewer"), HERE),
        **dict.fromkeys((f"operations/stop/{DOMAIN}/lift", "operations/breakers/first"), AS_USUAL),
        f"incidents/declared/{DOMAIN}/end": partial(declare_incident, scene),
        "operations/drift": HERE | {"count": 20},
        f"effects/{scene.failed}": {"finding": "retry"},
        f"incidents/storms/{scene.storm}": {"action": "sample", "size": 2},
        "quarantines/new": HERE | {"scope": "reviewer", "value": "outside"},
        **{f"quarantines/{scene.quarantine}{act}": {"to": "sender"} for act in ("", "/lift")},
        "reviewers/-/new/http": reviewer | {"id": "fourth"},
        "reviewers/first": {"do": "open"},
        **dict.fromkeys(("reviewers/first/take-over", "destinations/ledger/take-over"), AS_USUAL),
        "reviewers/first/edit": reviewer | {"based_on": "first@1"},
        "reviewers/first/enabled": {},
        "policies/-/new": {"id": "another", "starter": "alerts"},
        "policies/-/limits": activate | {"text": "autonomy: A3", "based_on": digest(stored_limits().document)},
        "policies/-/load": activate | {"text": "domains: [{id: another}]"},
        f"policies/-/drafts/{scene.draft}": activate,
        f"policies/{DOMAIN}": {"do": "restore"},
        f"policies/{DOMAIN}/edit": activate | {"text": scene.text, "based_on": scene.revision.id},
        f"policies/{DOMAIN}/compare?from={scene.revision.number}&to=1": OVER | {"do": "roll_back"},
        f"autonomy/{DOMAIN}": OVER | {"do": "limit", "max_error": 5, "audit_rate": 5, "mode": "shadow"},
        "destinations/-/new": destination | {"id": "another"},
        "destinations/ledger/edit": destination | {"timeout": 9, "based_on": digest(destination)},
        "people/new/person": role | {"name": "another"},
        "people/grant": role | {"to": "legal"},
        "people/groups": {"name": "another"},
        f"people/groups/{scene.group}": {"do": "join", "account": "boss"},
        people: {"do": "deactivate"},
        "tokens": stays | {"do": "issue", "days": 7},
        "your-notifications": {},
        "accounts/security/": stays,
        "notifications/-/new-channel": channel | {"id": "another"},
        "notifications/-/new-subscription": SUBSCRIPTION | {"id": "another"},
        "notifications/team/edit": channel | {"based_on": digest(Outlet.objects.get(id="team").document)},
        **{f"notifications/feed/{act}": {} for act in ("take-over", "retry", "skip-failed", "remove")},
    }


def declare_incident(scene):
    domain_state.begin_incident(scene.boss.access, DOMAIN, "Because.")
    return {}


def recover(scene):
    declare_incident(scene)
    domain_state.end_incident(scene.boss.access, DOMAIN, "Because.")
    scene.run()


def ask(scene, path, changes):
    match, body = resolve(path), dict(changes)
    by, expected = body.pop("by", scene.boss), body.pop("expected", None)
    (method,) = set(match.func.cls.who) - {"GET"}
    response = by.request(method, path, body_for(match.route) | body)
    assert response.status_code in ([expected] if expected else (200, 201, 202)), (path, response.data)


def send_form(scene, path, fields):
    fields = WHY | (fields() if callable(fields) else fields)
    scene.press(path, fields, fields.pop("expected", 302))


def command(name, *arguments):
    own = name in cli.own_commands()
    call_command(cli.load_command(name) if own else name, *map(str, arguments), stdout=StringIO(), stderr=StringIO())


def commands():
    file = Path(settings.DATA_FOLDER) / "scale.yaml"
    file.write_text(json.dumps(configuration() | {"domains": [pack(description="From a file.")]}))
    return {
        "apply": (file, "--overwrite"),
        "audit": ("checkpoint", os.devnull),  # An earlier one would be verified, which copied cases fail.
        "check": (),
        "token": ("boss",),
        "user": ("another", "--role=reviewer"),
    }


def writing_routes():
    for route, view in routes():
        if who := getattr(getattr(view, "cls", None), "who", None):
            methods = who
        else:  # Those with no `who` are for signing in, and touch one account.
            methods = inspect.getclosurevars(view).nonlocals.get("methods", ()) if hasattr(view, "who") else ()
        if set(methods) - {"GET", "HEAD"}:
            yield route


def steps_in(scene):
    """Fails if a route or a command has none."""
    steps, timed = {}, set(CALLS_OUT)
    for prefix, send, table in (("/api/v1/", ask, api_writes(scene)), ("/", send_form, page_writes(scene))):
        for address, fields in table.items():
            path, _, kind = (prefix + address).partition("#")
            timed.add(route := resolve(path.partition("?")[0]).route)
            steps[f"{route} {kind}".strip()] = partial(send, scene, path, fields)
    steps["reviewhub health"] = lambda: (lanes.beat_heart(), command("health"))
    for name, arguments in (run := commands()).items():
        steps[f"reviewhub {name}"] = partial(command, name, *arguments)
    left_out = set(writing_routes()) - timed | cli.own_commands().keys() - {
        *run,
        "health",
        *TIMED_ELSEWHERE,
        *OF_ONE_SIZE,
    }
    assert not left_out, f"These are not timed: {sorted(left_out)}"
    steps["idle: the sweep of each second"] = lambda: [lane.is_due() for lane in lanes.LANES.values()]
    steps["the end of a recovery"] = partial(recover, scene)
    return steps | {f"idle: {chore.run.__name__}": chore.run for chore in scene.every_chore}
