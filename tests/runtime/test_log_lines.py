import json
import logging

import pytest

from reviewhub.runtime.log_lines import JsonLines, TextLines
from tests.support.main_job import SIGNING_SECRET, Refunds

SECRET = "s3cr3t-0123456789abcdefghij"


def record(message, *arguments, error=None, **extra):
    exc_info = error and (type(error), error, None)
    return logging.getLogger("cases").makeRecord("cases", 40, "", 0, message, arguments, exc_info, extra=extra)


@pytest.mark.parametrize("lines", [JsonLines, TextLines])
@pytest.mark.parametrize(
    "text",
    [
        f"rh_{SECRET}",
        f"whsec_{SECRET}",
        f"Authorization: Bearer {SECRET}",
        f"Internal Server Error: /accounts/welcome/3/{SECRET}",
        f"/demo/enter/{SECRET}",
        f"redis://:{SECRET}@cache:6379/0",
        f"postgresql://hub:with@{SECRET}@db/hub",
        f"host=db password={SECRET}",
        str({"client_secret": SECRET}),
        f"https://id.example.com/callback?state=1&code={SECRET}",
        f"https://models.example.com/v1?key={SECRET}",
    ],
)
def test_what_has_the_shape_of_a_secret_is_cut_from_messages_and_exceptions(lines, text):
    line = lines().format(record("It failed: %s", text, error=ValueError(text)))

    assert "s3cr3t" not in line
    assert line.count("[hidden]") >= 2


def test_the_value_of_every_secret_setting_is_cut_wherever_it_stands(monkeypatch, settings):
    values = {name: f"value of {len(name)}" for name in ("REVIEWHUB_KEY_A", "OPENAI_API_KEY", "OIDC_CLIENT_SECRET")}
    for name, value in (values | {"REVIEWHUB_DATABASE_URL": "postgresql://hub:pass%20phrase@db/hub"}).items():
        monkeypatch.setenv(name, value)

    line = JsonLines().format(record("|".join([*values.values(), "pass phrase", settings.SECRET_KEY])))

    assert json.loads(line)["message"] == "|".join(["[hidden]"] * 5)


def test_a_line_names_its_case_and_no_text_can_forge_another_line():
    ordinary = "GET https://example.com:8443/api/v1/review-cases/RC-12?wait=5 failed: the token has expired"

    assert json.loads(JsonLines().format(record("A step failed.", case_id=7)))["case_id"] == "RC-7"
    assert json.loads(JsonLines().format(record(ordinary))).items() >= {"case_id": "RC-12", "message": ordinary}.items()
    assert len(JsonLines().format(record("one\ntwo\u2028\ud800")).splitlines()) == 1
    assert TextLines().format(record("one\rtwo", case_id=7)).endswith("ERROR cases RC-7: one\n  two")


@pytest.mark.tampers
def test_a_step_that_fails_is_logged_with_its_case(hub, caplog, monkeypatch):
    hub.configure(["first"])
    case_id = hub.review(effects=[{"action": "add_note", "target": "order:1"}])["id"]
    hub.reviewer.decide(case_id)
    monkeypatch.setattr("effects.release.refusal_of", None)

    hub.run()

    assert {json.loads(JsonLines().format(one))["case_id"] for one in caplog.records} == {case_id}


def test_a_server_logs_each_event_of_a_case_as_json_with_no_secret_and_no_content(embedded, endpoint):
    embedded.env["REVIEWHUB_LOG_EVENTS"] = "yes"
    job = Refunds(embedded, endpoint)
    embedded.start()
    job.run()
    embedded.server.stop()

    output = embedded.server.output()
    lines = [json.loads(line) for line in output.splitlines()[1:]]
    assert {line["case_id"] for line in lines} == {"RC-1"}
    assert {("review_case.decided", "authority"), ("effect.committed", "system:reviewhub")} <= {
        (line["message"], line["actor"]) for line in lines
    }
    token, key = job.submitter.headers["Authorization"].split()[1], (embedded.data / "secret.key").read_text().strip()
    assert [text for text in (token, key, SIGNING_SECRET, "parcel", "order:1") if text in output] == []
