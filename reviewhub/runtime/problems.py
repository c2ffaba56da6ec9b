"""A Problem as an HTTP reply."""

import orjson
from django.http import HttpResponse

from reviewhub.core.errors import Overloaded, Problem, RateLimited, Unauthenticated

PROBLEM_TYPE = "application/problem+json"


def problem_reply(problem: Problem) -> HttpResponse:
    response = HttpResponse(orjson.dumps(problem.document()), status=problem.status, content_type=PROBLEM_TYPE)
    if isinstance(problem, Overloaded):
        response["Retry-After"] = str(problem.retry_after)
    if isinstance(problem, RateLimited):
        response["Retry-After"] = str(problem.facts["retry_after"])
    if isinstance(problem, Unauthenticated):
        response["WWW-Authenticate"] = "Bearer"
    return response
