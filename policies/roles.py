"""Who may do what, as one table."""

from enum import Enum, StrEnum


class Role(StrEnum):
    SUBMITTER = "submitter"
    AGENT = "agent"
    REVIEWER = "reviewer"
    AUTHORITY = "authority"
    OPERATOR = "operator"
    AUDITOR = "auditor"
    ADMIN = "admin"

    @property
    def codename(self) -> str:
        return f"act_as_{self}"


PROGRAM_ROLES = frozenset({Role.SUBMITTER, Role.AGENT})


class Ability(Enum):
    SUBMIT = "send signals", (Role.SUBMITTER, Role.REVIEWER, Role.AUTHORITY, Role.ADMIN)
    SIT = "take a reviewer's seat", (Role.AGENT,)
    WORK = "work on goals", (Role.AGENT,)
    READ = "read cases", (Role.REVIEWER, Role.AUTHORITY, Role.OPERATOR, Role.AUDITOR, Role.ADMIN)
    READ_HELD = "read quarantined material", (Role.AUTHORITY, Role.AUDITOR)
    DECIDE = "decide cases", (Role.REVIEWER, Role.AUTHORITY)
    TRIAGE = "escalate, assign or quarantine cases", (Role.REVIEWER, Role.AUTHORITY, Role.OPERATOR)
    AUTHORISE = "act as an authority", (Role.AUTHORITY,)
    OPERATE = "act as an operator", (Role.OPERATOR,)
    OPEN_BREAKER = "open a breaker", (Role.OPERATOR, Role.ADMIN)
    MONITOR = "see operations", (Role.OPERATOR, Role.AUDITOR, Role.ADMIN)
    AUDIT = "read the audit logs", (Role.AUDITOR,)
    PROPOSE = "propose a policy", (Role.REVIEWER, Role.AUTHORITY, Role.ADMIN)
    ADMINISTER = "act as an admin", (Role.ADMIN,)

    def __init__(self, wording: str, roles: tuple[Role, ...]) -> None:
        self.wording = wording
        self.roles = roles
