from django.test import Client

from reviewhub.core.accounts import set_password
from reviewhub.core.models import Token
from tests.support.browser import PASSWORD

COMMAND = "reviewhub user admin --role admin"


def test_the_sign_in_page_gives_the_command_until_an_admin_can_sign_in(hub):
    stranger = Client(SERVER_NAME="localhost")
    account = hub.admin.account
    assert COMMAND in stranger.get("/accounts/login/").text
    set_password("test", account, PASSWORD)
    assert COMMAND not in stranger.get("/accounts/login/").text


def test_each_step_is_ticked_by_what_is_stored(hub, admin):
    Token.objects.all().delete()
    steps = {
        "reviewer": lambda: admin.post("/reviewers/-/new/check", id="dates", check="dates"),
        "policy": lambda: admin.post("/policies/-/new", id="work"),
        "colleague": lambda: admin.post("/people/new/person", name="colleague", role="reviewer", place="*"),
        "case": lambda: admin.post("/setup/sample", domain="work"),
        "decision": lambda: (hub.run(), admin.post("/setup/reviewer"), admin.decide(only_case())),
    }

    def only_case():
        return admin.get("/setup").context["waiting"].label

    for done, (step, take) in enumerate(steps.items()):
        shown = admin.get("/setup").context
        assert (admin.get("/").url, shown["next"], shown["count"]) == ("/setup", step, done)
        take()
    assert (admin.get("/setup").context["count"], admin.get("/").url) == (5, "/queue/")
