from tests.support.browser import signed_in


def test_each_role_starts_where_its_work_is(hub):
    callers = (hub.reviewer, hub.operator, hub.account("both", "operator", "reviewer"))
    assert [signed_in(caller).get("/").url for caller in callers] == ["/queue/", "/operations", "/queue/"]
