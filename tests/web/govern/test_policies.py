import pytest

from policies.domains import policy_at
from policies.models import Domain, PolicyDraft, Setting
from reviewhub.web.govern.configuring import starters

EDITOR = "/policies/work/edit"
GATED = "id: work\nrules:\n  - {id: all, when: 'true', action: HUMAN_GATE}\n"
LOOSER = """\
id: work
rules:
  - {id: all, when: "signal.type != 'noise'", action: HUMAN_GATE, priority: P1}
  - {id: noise, when: "signal.type == 'noise'", action: IGNORE}
"""


def in_force(name="work"):
    return policy_at(Domain.objects.get(id=name).revision_id)


@pytest.fixture
def work(admin):
    """The domain `work`, made in the browser, at revision 2."""
    admin.post("/policies/-/new", id="work")
    admin.post(EDITOR, do="activate", text=GATED, based_on="work@1")


@pytest.mark.parametrize("starter", ["", "agent-tools", "alerts", "knowledge"])
def test_a_domain_starts_blank_or_from_a_starter_and_its_summary_names_every_rule(admin, starter):
    assert admin.post("/policies/-/new", id="mine", starter=starter).url == "/policies/mine"
    rules = starters()[starter].rules if starter else []
    assert in_force("mine").pack.rules == rules
    summary = admin.read("/policies/mine")
    assert all(f"<strong>{rule.id}</strong>" in summary for rule in rules)
    assert "mine already exists" in admin.post("/policies/-/new", id="mine").text


@pytest.mark.parametrize("act", ["check", "review", "try", "propose", "activate"])
def test_a_fault_is_shown_at_its_line_and_the_text_is_kept(admin, work, act):
    typed = "\n# A comment\r\nid: work\r\nrules:\r\n  - {id: one, when: 'true', action: OPEN_CASE, review: nowhere}\r\n"
    response = admin.post(EDITOR, do=act, text=typed, based_on="work@2")

    (marked,) = response.context["form"].marked()
    assert (marked.fault.line, marked.fault.cause) == (5, "this domain has no review named nowhere")
    assert (response.status_code, 'id="line-5"' in response.text) == (400, True)
    assert ">\n\n# A comment\r\nid: work" in response.text
    assert (in_force().id, PolicyDraft.objects.filter(closed_at=None).count()) == ("work@2", 0)


def test_a_reply_to_the_script_leaves_the_text_area_alone(admin, work):
    reply = admin.client.post(EDITOR, {"do": "check", "text": "id: [work"}, headers={"HX-Request": "true"}).text
    assert ("not valid YAML" in reply, "<textarea" in reply) == (True, False)


def test_a_check_that_arrives_after_a_review_of_the_same_text_changes_nothing(admin, work):
    examined = admin.post(EDITOR, do="review", text=LOOSER, based_on="work@2").context["form"].fingerprint()
    checks = [admin.post(EDITOR, do="check", text=text, examined=examined) for text in (LOOSER, GATED)]
    assert [check.status_code for check in checks] == [204, 200]


def test_comments_come_back_in_the_editor_until_the_pack_changes_elsewhere(hub, admin, work):
    commented = f"# Ask finance first.\n{GATED}"
    admin.post(EDITOR, do="activate", text=commented, based_on="work@2")
    hub.apply({"global": {"quorum": 1}})
    assert (in_force().id, admin.get(EDITOR).context["form"]["text"].value()) == ("work@3", commented)

    hub.apply({"domains": [{"id": "work"}]}, overwrite=True)
    assert admin.get(EDITOR).context["form"]["text"].value() == "id: work\n"


def test_a_signal_is_tried_on_the_text_and_nothing_is_stored(hub, admin, work):
    def tried(signal):
        return admin.post(EDITOR, do="try", text=LOOSER, based_on="work@2", signal=signal)

    assert tried('{"type": "noise"}').context["ruling"].action == "IGNORE"
    assert "A person decides" in tried('{"statement": "Lost."}').text
    assert "not valid JSON" in tried("{").text
    assert "stament: unknown key" in tried('{"stament": "Lost."}').text
    assert hub.reviewer.get("review-cases").data["results"] == []


def test_a_review_lists_loosened_decisions_first_with_the_load_on_people(hub, admin, work):
    for kind in ("noise", "claim", "claim"):
        hub.submitter.send(type=kind)
    result = admin.post(EDITOR, do="review", text=LOOSER, based_on="work@2").context["backtest"]
    assert [difference.loosened for difference in result.differences] == [True, False, False]
    assert (result.daily_load_before, result.daily_load_after, in_force().id) == (3, 2, "work@2")


def test_a_failing_fixture_is_named_and_stops_activation(admin, work):
    text = GATED + "fixtures:\n  - {name: Noise is ignored, signal: {type: noise}, expect: {action: IGNORE}}\n"
    shown = admin.post(EDITOR, do="review", text=text, based_on="work@2").text
    assert ("expected action IGNORE, got HUMAN_GATE" in shown, 'value="activate"' in shown) == (True, False)
    assert admin.post(EDITOR, do="activate", text=text, based_on="work@2").status_code == 400


def test_an_edit_that_was_overtaken_shows_what_it_would_undo_before_it_can_go_on(admin, work):
    checked = admin.post(EDITOR, do="check", text=LOOSER, based_on="work@1")
    assert checked.context["form"].based_on_now == "work@1"

    response = admin.post(EDITOR, do="activate", text=LOOSER, based_on="work@1")
    assert ("Someone else changed this" in response.text, in_force().id) == (True, "work@2")
    admin.post(EDITOR, do="activate", text=LOOSER, based_on=response.context["form"].based_on_now)
    assert in_force().id == "work@3"


def test_a_reviewer_proposes_and_only_an_admin_activates(admin, reviewer, work):
    assert reviewer.post(EDITOR, do="activate", text=LOOSER, based_on="work@2").status_code == 400
    draft = reviewer.post(EDITOR, do="propose", text=LOOSER, based_on="work@2", note="Less noise").url
    assert reviewer.post(draft, do="activate").status_code == 400
    assert (in_force().id, "Less noise" in admin.read("/policies")) == ("work@2", True)

    admin.post(draft, do="activate")
    revision = Domain.objects.get(id="work").revision
    assert (revision.number, revision.author, revision.approver) == (3, "reviewer", "admin")


def test_a_stale_draft_is_reopened_in_the_editor_or_discarded(hub, admin, reviewer, work, pages_of):
    draft = reviewer.post(EDITOR, do="propose", text=LOOSER, based_on="work@2").url
    admin.post(EDITOR, do="activate", text="id: work\n", based_on="work@2")
    assert "The policy has changed since" in admin.post(draft, do="activate").text
    assert admin.get(EDITOR, draft=PolicyDraft.objects.get(closed_at=None).id).context["form"]["text"].value() == LOOSER

    assert pages_of(hub.second_reviewer).post(draft, do="discard").status_code == 400
    reviewer.post(draft, do="discard")
    assert ("Discarded" in admin.read(draft), in_force().id) == (True, "work@3")


def test_a_policy_from_a_file_changes_only_when_taken_over(hub, admin):
    hub.configure()
    assert "defined by a file" in admin.post(EDITOR, do="activate", text=GATED, based_on="work@1").text
    admin.post(EDITOR, do="activate", text=GATED, based_on="work@1", take_over="on")
    assert (in_force().id, Domain.objects.get(id="work").keeper) == ("work@2", "browser")


def test_revisions_are_compared_and_rolling_back_adds_one(admin, work):
    (lines,) = admin.get("/policies/work/compare", to=2).context["changes"]
    assert [(line.change, line.text) for line in lines[:2]] == [("same", "id: work"), ("added", "rules:")]

    admin.post("/policies/work/compare?from=2&to=1", do="roll_back")
    assert (in_force().id, in_force().pack.rules) == ("work@3", [])
    assert "work@3 is in force now" in admin.post("/policies/work/compare?from=2&to=1", do="roll_back").text


def test_global_limits_show_their_conflicts_and_then_bind_every_domain(hub, admin):
    hub.configure(mode="auto_low_risk")
    form = admin.get("/policies/-/limits").context["form"]
    assert admin.post("/policies/-/limits", do="check", text=form["text"].value()).status_code == 200
    change = {"text": "autonomy: A3\n", "based_on": form.based_on_now}
    assert [domain for domain, _ in admin.post("/policies/-/limits", do="review", **change).context["conflicts"]] == [
        "work"
    ]

    admin.post("/policies/-/limits", do="activate", **change)
    assert (in_force().mode, "the stricter side holds" in admin.read("/policies/work")) == ("recommend", True)
    late = admin.post("/policies/-/limits", do="activate", **change | {"text": "quorum: 2\n"})
    assert (late.context["overtaken"], Setting.objects.get().document) == (True, {"autonomy": "A3"})


def test_a_whole_file_loads_unless_it_holds_a_command(admin):
    text = "domains: [{id: loaded}]\nreviewers: [{id: script, kind: command, command: [/opt/review]}]\n"
    assert "never over the web" in admin.post("/policies/-/load", do="activate", text=text).text
    assert not Domain.objects.filter(id="loaded").exists()
    admin.post("/policies/-/load", do="activate", text=text.splitlines()[0])
    assert in_force("loaded").id == "loaded@1"


def test_only_an_admin_restores_autonomy_and_gives_a_reason(admin, reviewer, work):
    Domain.objects.filter(id="work").update(degrade_reason="People overturned 40% of the last 30 unanimous panels.")
    assert reviewer.post("/policies/work", do="restore", reason="Fixed.").status_code == 403
    assert "People overturned 40%" in admin.post("/policies/work", do="restore", reason="").text
    admin.post("/policies/work", do="restore", reason="The prompt is fixed.")
    assert Domain.objects.get(id="work").degrade_reason == ""
