"""The closed lists that policy is written in. Where order matters, members go from loosest to strictest."""

from enum import StrEnum
from typing import Self


class Ranked(StrEnum):
    rank: int

    def __init__(self, _value: str) -> None:
        self.rank = len(type(self).__members__)

    @classmethod
    def highest(cls, *members: Self) -> Self:
        return max(members, key=lambda member: member.rank)


class Risk(StrEnum):
    R0 = "R0"
    R1 = "R1"
    R2 = "R2"
    R3 = "R3"
    R4 = "R4"


class Priority(StrEnum):
    P0 = "P0"
    P1 = "P1"
    P2 = "P2"
    P3 = "P3"
    P4 = "P4"


class Autonomy(StrEnum):
    OBSERVE = "A0"
    ADVISE = "A1"
    STAGE = "A2"
    ACT_AFTER_APPROVAL = "A3"
    ACT_ALONE = "A4"


class Hazard(StrEnum):
    FINANCIAL = "financial"
    CREDENTIALS = "credentials"
    LEGAL = "legal"
    MEDICAL = "medical"
    SAFETY = "safety"
    PRIVILEGE = "privilege"
    IRREVERSIBLE = "irreversible"


class Mode(Ranked):
    CONDITIONAL_AUTO = "conditional_auto"
    AUTO_LOW_RISK = "auto_low_risk"
    RECOMMEND = "recommend"
    SHADOW = "shadow"


class RuleAction(Ranked):
    IGNORE = "IGNORE"
    LOG_ONLY = "LOG_ONLY"
    AUTO_REPAIR = "AUTO_REPAIR"
    OPEN_CASE = "OPEN_CASE"
    HUMAN_GATE = "HUMAN_GATE"
    QUARANTINE = "QUARANTINE"
    EMERGENCY_STOP = "EMERGENCY_STOP"


class Strategy(Ranked):
    RULE = "rule"
    SINGLE = "single"
    DUAL = "dual"
    PANEL = "panel"
    HUMAN_PANEL = "human_panel"
    HUMAN_AUTHORITY = "human_authority"


class SeatRole(StrEnum):
    PRIMARY = "primary"
    RESOLVER = "resolver"
    CHALLENGER = "challenger"
    EVIDENCE_AUDITOR = "evidence_auditor"
    TEMPORAL_CHECKER = "temporal_checker"
    POLICY_REVIEWER = "policy_reviewer"


VOTING_ROLES = frozenset({SeatRole.PRIMARY, SeatRole.RESOLVER})


class Sensitivity(Ranked):
    PUBLIC = "public"
    INTERNAL = "internal"
    LOCAL_ONLY = "local_only"
    HUMAN_ONLY = "human_only"


class DisagreementType(StrEnum):
    FACTUAL = "FACTUAL"
    TEMPORAL = "TEMPORAL"
    IDENTITY = "IDENTITY"
    EVIDENTIAL = "EVIDENTIAL"
    SEMANTIC = "SEMANTIC"
    POLICY = "POLICY"
    RISK = "RISK"
    CAUSAL = "CAUSAL"
    VALUE = "VALUE"
    UNKNOWN = "UNKNOWN"


class CaseType(StrEnum):
    SOURCE_ANOMALY = "SOURCE_ANOMALY"
    EVENT_COREFERENCE_CONFLICT = "EVENT_COREFERENCE_CONFLICT"
    ENTITY_ALIGNMENT_CONFLICT = "ENTITY_ALIGNMENT_CONFLICT"
    TEMPORAL_CONFLICT = "TEMPORAL_CONFLICT"
    RELATION_CONFLICT = "RELATION_CONFLICT"
    CAUSAL_PROMOTION_REVIEW = "CAUSAL_PROMOTION_REVIEW"
    EVIDENCE_CONTRADICTION = "EVIDENCE_CONTRADICTION"
    TAXONOMY_CONFLICT = "TAXONOMY_CONFLICT"
    DOMAIN_PROJECTION_CONFLICT = "DOMAIN_PROJECTION_CONFLICT"
    PUBLICATION_RISK = "PUBLICATION_RISK"
    POLICY_VIOLATION = "POLICY_VIOLATION"
    RUNTIME_ANOMALY = "RUNTIME_ANOMALY"
    SECURITY_ANOMALY = "SECURITY_ANOMALY"
    HUMAN_APPEAL = "HUMAN_APPEAL"
    MODEL_DRIFT = "MODEL_DRIFT"
    POLICY_CONFLICT = "POLICY_CONFLICT"
    CLAIM_REVIEW = "CLAIM_REVIEW"
    ACTION_APPROVAL = "ACTION_APPROVAL"
    WORK_ACCEPTANCE = "WORK_ACCEPTANCE"
    INCIDENT = "INCIDENT"


class QuarantineScope(StrEnum):
    CASE = "case"
    SUBJECT = "subject"
    SOURCE = "source"
    DOMAIN = "domain"
    REVIEWER = "reviewer"


class DomainState(StrEnum):
    NORMAL = "NORMAL"
    DEGRADED = "DEGRADED"
    INCIDENT = "INCIDENT"
    RECOVERY = "RECOVERY"


GRANT = "grant"
RECORD = "record"
WITHOUT_DESTINATION = (GRANT, RECORD)
DEFAULT_DOMAIN = "default"
