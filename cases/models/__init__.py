from cases.models.case import Case, Comment, Dependency, Skip
from cases.models.certificates import Audit, Certificate, Stratum
from cases.models.decisions import Decision, HumanDecision, OnceKey
from cases.models.holds import Quarantine, SubjectLock
from cases.models.material import Evidence, Revision, Signal
from cases.models.reviews import Call, DailyLoad
from cases.models.trail import Event, TrailStep
from cases.models.trials import Trial

__all__ = [
    "Audit",
    "Call",
    "Case",
    "Certificate",
    "Comment",
    "DailyLoad",
    "Decision",
    "Dependency",
    "Event",
    "Evidence",
    "HumanDecision",
    "OnceKey",
    "Quarantine",
    "Revision",
    "Signal",
    "Skip",
    "Stratum",
    "SubjectLock",
    "TrailStep",
    "Trial",
]
