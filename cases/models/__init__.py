from cases.models.case import Case, Comment, Dependency, Event, Skip
from cases.models.decisions import Decision, HumanDecision, OnceKey
from cases.models.holds import Quarantine, SubjectLock
from cases.models.material import Evidence, Revision, Signal
from cases.models.reviews import Call, DailyLoad

__all__ = [
    "Call",
    "Case",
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
    "SubjectLock",
]
