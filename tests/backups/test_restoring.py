"""One installation is backed up while it runs, and goes on. Each test restores that backup somewhere else."""

import gzip
import json
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from itertools import count

import pytest

from tests.support.deployment import Deployment
from tests.support.endpoints import Endpoint, Reply
from tests.support.main_job import SIGNING_SECRET, Refunds

WHY = {"reason": "Checked."}
EMAIL = {"action": "email", "target": "buyer", "params": {}}


def statuses(case):
    return [effect["status"] for effect in case["effects"]]


def approved(job, order, **fields):
    case = job.reviewed(job.send(order, **fields).json()["case_id"])
    job.decide(case).raise_for_status()
    return case["id"]


def redeem(job, case_id, attempt):
    return job.submitter.post(f"/review-cases/{case_id}/redeem", json=EMAIL | {"attempt": attempt})


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder, answer = tmp_path_factory.mktemp("original"), threading.Event()
    with Endpoint() as endpoint, Deployment(folder) as deployment:
        job = Refunds(deployment, endpoint)
        job.configuration["destinations"][0]["timeout"] = 120
        job.configuration["domains"][0]["actions"]["email"] = {"risk": "R3", "via": "grant"}
        deployment.apply(job.configuration)
        job.operator, job.file = deployment.client_for("operator"), folder / "hub.backup"
        deployment.start()
        job.delivered(done := approved(job, 1))
        endpoint.on("/ledger", lambda request: answer.wait(120) and Reply())
        job.cases = {"done": done, "in_flight": approved(job, 2), "granted": approved(job, 3, effects=[EMAIL])}
        job.cases["undecided"] = job.reviewed(job.open_case(4))["id"]
        endpoint.wait_for("/ledger", 2)

        deployment.run("backup", job.file)

        answer.set()
        job.delivered(job.cases["in_flight"])
        redeem(job, job.cases["granted"], "before").raise_for_status()
        job.decide(job.case(job.cases["undecided"])).raise_for_status()
        job.delivered(job.cases["undecided"])
        job.cases["lost"] = job.open_case(5)
        deployment.server.stop()
        yield job


def restored(original, deployment, *flags):
    """The same callers, with the same tokens, at another installation."""
    deployment.env["REVIEWHUB_KEY_LEDGER"] = SIGNING_SECRET
    deployment.run("restore", original.file, *flags)
    job = copy(original)
    for name in ("submitter", "authority", "operator"):
        setattr(job, name, deployment.client(getattr(original, name).headers["Authorization"].split()[1]))
    deployment.start()
    return job


def lift_stop(job):
    assert "Restored" in job.operator.get("/domains/shop").json()["stop_reason"]
    job.operator.post("/domains/shop/stop", json=WHY | {"stopped": False}).raise_for_status()


def refusal(deployment, *arguments, **options):
    result = deployment.run(*arguments, check=False, **options)
    assert result.returncode == 1, result.stdout
    assert "Traceback" not in result.stderr, result.stderr
    return result.stderr


def edited(original, path, change):
    with gzip.open(original.file) as file:
        parts = change([json.loads(line) for line in file])
    path.write_bytes(gzip.compress("".join(json.dumps(part, separators=",:") + "\n" for part in parts).encode()))
    return path


def test_a_restore_repeats_no_effect_even_one_approved_after_the_backup(original, deployment):
    before, cases = len(original.endpoint.received("/ledger")), original.cases
    job = restored(original, deployment)

    assert [statuses(job.case(cases[name])) for name in ("done", "in_flight", "granted")] == [
        ["committed"],
        ["unknown"],
        ["unknown"],
    ]
    lift_stop(job)
    assert redeem(job, cases["granted"], "after").status_code == 409
    assert job.decide(job.case(cases["undecided"])).status_code == 201
    job.case_when(cases["undecided"], lambda case: statuses(case) == ["unknown"])
    job.run(order=6)

    assert [sent.json["data"]["target"] for sent in job.endpoint.received("/ledger")[before:]] == ["order:6"]
    assert job.authority.get(f"/review-cases/{cases['lost']}").status_code == 404

    (effect,) = job.case(cases["in_flight"])["effects"]
    job.operator.post(f"/effects/{effect['key']}/retry", json=WHY).raise_for_status()
    job.delivered(cases["in_flight"])
    sent = [one.headers["webhook-id"] for one in job.endpoint.received("/ledger") if b"order:2" in one.body]
    assert set(sent) == {effect["key"]}
    assert "intact" in deployment.run("audit", "verify").stdout


def test_a_move_to_postgresql_goes_on_where_sqlite_stopped(original, production):
    job = restored(original, production, "--moved")
    lift_stop(job)
    job.decide(job.case(job.cases["undecided"])).raise_for_status()
    job.delivered(job.cases["undecided"])
    assert job.open_case(7) == job.cases["lost"]
    assert "all 5 cases are intact" in production.run("audit", "verify").stdout


def test_a_backup_is_private_and_replaces_only_a_backup(original, tmp_path):
    deployment, notes = original.deployment, tmp_path / "notes"
    notes.write_text("Mine.")
    again = edited(original, tmp_path / "again", list)

    deployment.run("backup", again)

    assert {stat.S_IMODE(file.stat().st_mode) for file in (original.file, again)} == {0o600}
    assert "not a backup" in refusal(deployment, "backup", notes)
    assert "No such file" in refusal(deployment, "backup", tmp_path / "nowhere" / "file")
    assert (notes.read_text(), sorted(path.name for path in tmp_path.iterdir())) == ("Mine.", ["again", "notes"])


def test_a_damaged_file_or_another_key_is_refused_before_anything_is_written(original, embedded, tmp_path):
    whole, file = original.file.read_bytes(), tmp_path / "damaged"
    flipped = whole[:-2000] + bytes([whole[-2000] ^ 1]) + whole[-1999:]
    for content in (b"", whole[: len(whole) // 2], flipped):
        file.write_bytes(content)
        assert "damaged" in refusal(embedded, "restore", file)
    assert "end is missing" in refusal(embedded, "restore", edited(original, file, lambda parts: parts[:-1]))
    assert "SECRET_KEY" in refusal(embedded, "restore", original.file, env={"REVIEWHUB_SECRET_KEY": "k" * 40})
    assert not embedded.data.exists()


def test_only_an_installation_that_is_unused_and_stopped_is_replaced(original, deployment, tmp_path):
    def from_the_future(parts):
        return [parts[0] | {"migrations": [*parts[0]["migrations"], ["cases", "9999_later"]]}, *parts[1:]]

    deployment.server.start()
    own_key = (deployment.data / "secret.key").read_text()
    assert "is running" in refusal(deployment, "restore", original.file)
    deployment.server.stop()
    assert "cases.9999_later" in refusal(deployment, "restore", edited(original, tmp_path / "later", from_the_future))
    assert (deployment.data / "secret.key").read_text() == own_key

    deployment.run("restore", original.file)

    assert [path.read_text() for path in deployment.data.glob("secret.key.*")] == [own_key]
    assert "not empty" in refusal(deployment, "restore", original.file)
    assert "all 4 cases are intact" in deployment.run("audit", "verify").stdout


def test_a_backup_from_before_a_migration_is_brought_up_to_date(original, deployment, tmp_path):
    def without_authenticators(parts):
        header = parts[0] | {"migrations": [key for key in parts[0]["migrations"] if key[0] != "mfa"]}
        return [header, *(part for part in parts[1:] if "mfa_authenticator" not in str(part)[:40])]

    deployment.run("restore", edited(original, tmp_path / "older", without_authenticators))

    deployment.run("migrate", "--check")
    assert "no authenticator app" in refusal(deployment, "user", "operator", "--reset-totp")


def test_a_backup_holds_one_moment_while_cases_arrive(original, deployment, tmp_path):
    job = restored(original, deployment)
    with ThreadPoolExecutor(1) as thread:
        backup, orders = thread.submit(deployment.run, "backup", tmp_path / "busy"), count(100)
        while not backup.done():
            job.open_case(next(orders))
        backup.result()
    with Deployment(tmp_path / "back") as back:
        back.run("restore", tmp_path / "busy")
        assert "intact" in back.run("audit", "verify").stdout
