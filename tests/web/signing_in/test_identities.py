import pytest
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import Group
from hypothesis import given
from hypothesis import strategies as st

from policies.roles import Role
from reviewhub.core.errors import Conflict
from reviewhub.core.models import User
from reviewhub.people.accounts import end_credentials
from reviewhub.people.grants import grant_role
from reviewhub.people.identities import admit, follow_groups, groups_for, is_connected, name_for
from reviewhub.people.passwords import make_password_link


@given(st.text(min_size=1).filter(str.strip))
def test_whatever_a_provider_calls_a_person_can_name_an_account(name):
    User.username_validator(name_for({"sub": "1", "nickname": name}, "nickname"))


@pytest.mark.parametrize(
    ("claimed", "belongs"),
    [(["b"], True), ("a", True), ("ab", False), (["A"], False), ({"a": 1}, False), (None, False)],
)
def test_only_a_whole_name_puts_a_person_in_a_group(claimed, belongs):
    assert groups_for(claimed, [("a", "ours"), ("b", "ours")]) == {"ours": belongs}


def test_a_new_account_passes_for_no_account_and_no_group(hub):
    Group.objects.create(name="legal")
    for name in (hub.admin.name.upper(), "Legal"):
        with pytest.raises(Conflict):
            admit(name)


def test_a_group_does_not_widen_an_account_whose_link_a_limited_admin_made(hub):
    hub.configure()
    account, group = hub.account("ada", "reviewer", domains=["work"]).account, Group.objects.create(name="all")
    grant_role(hub.admin.access, group, Role.ADMIN, "*")
    make_password_link(hub.account("limited", "admin", domains=["work"]).access, account)

    follow_groups(account, {"all": True})

    assert not account.groups.exists()


def test_ending_credentials_disconnects_an_identity_unless_it_made_the_account(hub):
    accounts = [admit("made"), hub.reviewer.account]
    for account in accounts:
        SocialAccount.objects.create(user=account, provider="sso", uid=account.username)
        end_credentials(hub.admin.access, account)

    assert [is_connected(account) for account in accounts] == [True, False]
