"""The Python client for ReviewHub."""

from reviewhub_client.errors import (
    AlreadyRedeemed,
    Expired,
    NotConfigured,
    NotJson,
    NotRun,
    Problem,
    Rejected,
    ReviewHubError,
    StillPending,
    Unavailable,
)
from reviewhub_client.hub import AsyncReviewHub, ReviewHub
from reviewhub_client.shapes import Case, Receipt, Signal

__all__ = [
    "AlreadyRedeemed",
    "AsyncReviewHub",
    "Case",
    "Expired",
    "NotConfigured",
    "NotJson",
    "NotRun",
    "Problem",
    "Receipt",
    "Rejected",
    "ReviewHub",
    "ReviewHubError",
    "Signal",
    "StillPending",
    "Unavailable",
]
