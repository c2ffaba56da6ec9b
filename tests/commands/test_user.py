from io import StringIO

import pytest

from policies.access import Access
from reviewhub.core.errors import Problem
from reviewhub.core.models import Change, User


def grants_of(name):
    return set(Access.of(User.objects.get(username=name)).grants)


def test_roles_are_granted_by_domain_or_everywhere_withdrawn_and_logged(hub, command):
    hub.configure()
    for _ in range(2):
        command("user", "person", "--role", "reviewer", "--domain", "work", "--domain", "default")
    command("user", "person", "--role", "auditor")
    command("user", "person", "--role", "reviewer", "--domain", "default", "--withdraw")
    assert grants_of("person") == {("reviewer", "work"), ("auditor", "*")}
    assert not User.objects.get(username="person").has_usable_password()
    logged = set(Change.objects.filter(subject="person").values_list("kind", flat=True))
    assert logged == {"account.created", "role.granted", "role.withdrawn"}


def test_an_account_made_for_a_program_stays_one_whatever_it_is_granted(command):
    command("user", "bot", "--role", "submitter")
    assert "never decide" in command("user", "bot", "--role", "reviewer")
    assert User.objects.get(username="bot").is_program


def test_a_bad_name_or_domain_creates_nothing(command):
    command("user", "person", "--role", "reviewer")
    for arguments, cause in [
        (["other", "--domain", "absent"], "no domain named 'absent'"),
        (["rule:forged"], "cannot name an account"),
        (["Person"], "already exists"),
        (["panel"], "reserved"),
    ]:
        with pytest.raises(Problem, match=cause):
            command("user", *arguments, "--role", "reviewer")
    assert User.objects.count() == 1


def test_a_password_is_read_from_standard_input_and_must_be_strong(command, monkeypatch):
    monkeypatch.setattr("sys.stdin", StringIO("password\nquiet harbour lantern\n"))
    with pytest.raises(Problem, match="too common"):
        command("user", "person", "--role", "admin", "--password")
    command("user", "person", "--role", "admin", "--password")
    assert User.objects.get(username="person").check_password("quiet harbour lantern")


def test_deactivating_an_account_ends_its_tokens(hub, command):
    caller = hub.reviewer
    for flag, status in (("--deactivate", 401), ("--activate", 200)):
        command("user", caller.name, flag)
        assert caller.get("review-cases").status_code == status
