"""Changing a certificate. Its domain's row is the lock, and the change log keeps who did what."""

from cases.models import Certificate
from cases.work import writing
from policies.access import Access
from policies.models import Domain
from policies.roles import Ability
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Conflict, NotFound
from reviewhub.core.races import retried


def note_change(certificate: Certificate, actor: str, what: str, reason: str = "") -> None:
    certificate.save()
    domain = certificate.domain_id
    still_open = Certificate.objects.filter(domain_id=domain, ended_at=None).count()
    Domain.objects.filter(id=domain).update(certificates=still_open)
    log_change(actor, f"certificate.{what}", str(certificate), domain=domain, reason=reason)


@retried
def switch(access: Access, number: int, *, on: bool) -> Certificate:
    with writing() as work:
        found = Certificate.objects.filter(access.within(Ability.MONITOR), id=number)
        if (domain := found.values_list("domain_id", flat=True).first()) is None:
            raise NotFound(f"There is no certificate {number} that you may see.")
        access.require(Ability.ADMINISTER, domain)
        work.load(Domain, "id", [domain], lock=True)
        certificate = found.get()
        if certificate.ended_at:
            raise Conflict(f"This certificate has ended. {certificate.get_end_display()}.", code="certificate_ended")
        if certificate.rung is None:
            raise Conflict("This rule has not passed a test yet, so it cannot be turned on.", code="not_certified")
        if on != certificate.is_on:
            certificate.turned_on_by = access.name if on else ""
            note_change(certificate, access.name, "turned_on" if on else "turned_off")
    return certificate
