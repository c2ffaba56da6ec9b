from tests.support.panels import Stream

PAGE = "/autonomy/work"


def test_an_admin_states_a_limit_and_reads_what_is_still_needed(hub, pages_of):
    hub.configure(["first"])
    admin = pages_of(hub.admin)
    assert "No limit is set" in admin.read(PAGE)
    form = {"do": "limit", "max_error": "5", "audit_rate": "10", "mode": "shadow"}
    assert admin.post(PAGE, **form | {"max_error": "80"}).status_code == 400
    assert admin.post(PAGE, **form).status_code == 400  # A file defines the domain.
    pages_of(hub.operator).post(PAGE, **form, take_over="on")
    assert hub.admin.get("domains/work/autonomy").data["max_error"] is None
    assert admin.post(PAGE, **form, take_over="on").status_code == 302
    assert hub.admin.get("domains/work/autonomy").data["max_error"] == 0.05
    assert "A rule needs 200 cases" in admin.read(PAGE)
    assert pages_of(hub.reviewer).get(PAGE).status_code == 403
    assert pages_of(hub.account("elsewhere", "admin", domains=["default"])).get(PAGE).status_code == 404


def test_an_admin_reads_the_evidence_and_turns_a_certificate_on(hub, pages_of):
    stream, admin = Stream(hub), pages_of(hub.admin)
    first_look = stream.freeze().looks[0]
    assert f"<strong>{first_look}</strong> more blind audits are needed" in admin.read(PAGE)
    assert f"{first_look} more audits" in admin.read("/autonomy")
    certificate = stream.certify()
    assert f"That rests on <strong>{certificate.tested_on}</strong> blind audits. Turn it on?" in admin.read(PAGE)
    operator = pages_of(hub.operator)
    assert "Turn it on" not in operator.read(PAGE)
    assert operator.post(PAGE, do="on", certificate=certificate.pk).status_code == 403
    admin.post(PAGE, do="on", certificate=certificate.pk)
    assert stream.certificate.turned_on_by == "admin"
    assert "It acts only once the mode is" in admin.read(PAGE)
