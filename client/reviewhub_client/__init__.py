"""The Python client for ReviewHub."""

from reviewhub_client.errors import NotConfigured, NotJson, Problem, ReviewHubError, Unavailable
from reviewhub_client.hub import AsyncReviewHub, ReviewHub
from reviewhub_client.shapes import Case, Receipt, Signal

__all__ = [
    "AsyncReviewHub",
    "Case",
    "NotConfigured",
    "NotJson",
    "Problem",
    "Receipt",
    "ReviewHub",
    "ReviewHubError",
    "Signal",
    "Unavailable",
]
