import pytest

from reviewhub.core.errors import Problem
from reviewhub.core.models import Change, Token


def status_with(client, token):
    return client.get("/api/v1/review-cases", headers={"Authorization": f"Bearer {token}"}).status_code


def test_a_token_is_the_last_line_printed_and_is_stored_only_as_a_hash(hub, command, client):
    token = command("token", hub.submitter.name).splitlines()[-1]
    assert [status_with(client, text) for text in (token, token[:-1], "")] == [200, 401, 401]
    assert token not in repr([*Token.objects.values(), *Change.objects.values()])


def test_a_token_can_expire_or_be_revoked_without_touching_the_others(hub, command, client):
    name = hub.submitter.name
    tokens = [command("token", name, *more).strip() for more in (["--days", 1], [], [])]
    command("token", name, "--revoke", tokens[1])
    assert [status_with(client, token) for token in tokens] == [200, 401, 200]
    hub.jump(days=1)
    assert [status_with(client, token) for token in tokens] == [401, 401, 200]


def test_a_token_needs_an_account_and_a_sensible_life(hub, command):
    for arguments, cause in [(["nobody"], "no account"), ([hub.submitter.name, "--days", "nan"], "--days")]:
        with pytest.raises(Problem, match=cause):
            command("token", *arguments)
