"""Declares API routes on DRF. Each states who may call it, and its shapes serve both validation and OpenAPI."""

import inspect
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import orjson
from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.log import log_response
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from pydantic import BaseModel, ConfigDict
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.request import Request
from rest_framework.views import APIView

from policies.access import Access
from policies.bearers import access_for_token
from policies.roles import Ability
from reviewhub.core import documents
from reviewhub.core.errors import Invalid, NotFound, Overloaded, Problem, TooLarge, Unauthenticated
from reviewhub.core.races import OUTAGE
from reviewhub.core.shapes import read_shape
from reviewhub.runtime.problems import PROBLEM_TYPE, problem_reply

ANY_ACCOUNT: tuple[Ability, ...] = tuple(Ability)

log = logging.getLogger(__name__)


class ProblemDocument(BaseModel):
    """RFC 9457. `code` is stable."""

    model_config = ConfigDict(extra="allow")
    type: str
    title: str
    status: int
    code: str
    detail: str


class WrongMethod(Problem):
    status = 405
    code = "method_not_allowed"
    title = "This route does not take that method"


class Broken(Problem):
    status = 500
    code = "server_error"
    title = "Something went wrong in ReviewHub"


def json_reply(content: Any, status: int = 200) -> HttpResponse:
    body = content.model_dump_json() if isinstance(content, BaseModel) else orjson.dumps(content)
    return HttpResponse(body, status=status, content_type="application/json", headers={"Cache-Control": "no-store"})


def access_for(request: HttpRequest | Request) -> Access:
    scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthenticated("Send the header Authorization: Bearer TOKEN. `reviewhub token NAME` makes a token.")
    if (access := access_for_token(secret.strip())) is None:
        raise Unauthenticated("This token is unknown, expired or revoked.")
    return access


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Access]:
        access = access_for(request)
        return access.user, access


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerToken
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class AlwaysJson(BaseContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], "application/json"


class Endpoint(APIView):
    authentication_classes = (BearerToken,)
    permission_classes = ()
    content_negotiation_class = AlwaysJson
    who: dict[str, tuple[Ability, ...]] = {}

    def handle_exception(self, exc: Exception) -> HttpResponse:  # type: ignore[override]
        if isinstance(exc, exceptions.MethodNotAllowed):
            exc = WrongMethod(str(exc.detail))
        elif isinstance(exc, RequestDataTooBig):
            exc = TooLarge(f"A request's body may be at most {settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20} MB.")
        elif isinstance(exc, OUTAGE):
            log.warning("The database is not answering: %s", exc)
            exc = Overloaded("The database is not answering. Send the request again.", code="unavailable")
        elif not isinstance(exc, Problem):
            log.exception("%s %s failed", self.request.method, self.request.path)
            exc = Broken("The server's log has the cause.")
        response = problem_reply(exc)
        if isinstance(exc, Overloaded):
            # Django would log any 5xx as an error, and turning work away is no fault.
            log_response("%s: %s", exc.title, self.request.path, response=response, level="warning")
        return response


@dataclass
class Route:
    path: str
    handlers: dict[str, Callable[..., HttpResponseBase]] = field(default_factory=dict)
    who: dict[str, tuple[Ability, ...]] = field(default_factory=dict)

    def view(self) -> Callable[..., Any]:
        members = {**self.handlers, "who": self.who, "http_method_names": list(self.handlers)}
        return type("Endpoint", (Endpoint,), members).as_view()  # type: ignore[attr-defined,no-any-return]


ROUTES: dict[str, Route] = {}


def read_query(shape: type[BaseModel], request: HttpRequest | Request) -> Any:
    try:
        repeated = [key for key, values in request.GET.lists() if len(values) > 1]
    except TooManyFieldsSent:
        raise Invalid("The address has too many parameters.") from None
    if repeated:
        raise Invalid(f"{repeated[0]}: give this only once", field=repeated[0])
    return read_shape(shape, {key: value for key, value in request.GET.items() if value != ""})


def _parameters(shape: type[BaseModel]) -> list[OpenApiParameter]:
    schema = shape.model_json_schema()

    def plain(member: dict[str, Any]) -> dict[str, Any]:
        member = next((option for option in member.get("anyOf", ()) if option.get("type") != "null"), member)
        return dict(schema["$defs"][member["$ref"].rpartition("/")[2]] if "$ref" in member else member)

    return [
        OpenApiParameter(
            name, plain(member), required=name in schema.get("required", ()), description=member.get("description", "")
        )
        for name, member in schema["properties"].items()
    ]


def route(
    method: str, path: str, *, who: tuple[Ability, ...], status: int = 200, **schema: Any
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The function takes `access` and the path's parts, and may take a `body`, a `query`, or the `request`.

    `who` lists the abilities of which the caller needs one; the action that the function calls enforces it.
    """

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        hints = inspect.get_annotations(function)
        body, query, reply = hints.get("body"), hints.get("query"), hints["return"]

        def handler(self: Endpoint, request: Request, **arguments: Any) -> HttpResponseBase:
            if any("\x00" in str(part) for part in arguments.values()):
                raise Invalid("An address may not hold the NUL character.")
            if any(isinstance(part, int) and part >= 2**63 for part in arguments.values()):
                raise NotFound("Nothing has so large a number.")
            if body:
                arguments["body"] = read_shape(body, documents.load(request._request.body or b"{}"))
            if query:
                arguments["query"] = read_query(query, request)
            if "request" in hints:
                arguments["request"] = request._request
            result = function(request.auth, **arguments)
            return result if isinstance(result, HttpResponseBase) else json_reply(result, status)

        summary, _, more = inspect.cleandoc(function.__doc__ or "").partition("\n\n")
        roles = ", ".join(dict.fromkeys(role for ability in who for role in ability.roles))
        problems = {("default", PROBLEM_TYPE): OpenApiResponse(ProblemDocument, "A problem")}
        described: dict[str, Any] = {
            "operation_id": function.__name__,
            "summary": summary,
            "description": f"{more}\n\nRoles: {roles}.".strip(),
            "tags": [path.partition("/")[0]],
            "request": body,
        } | schema
        described["parameters"] = [*schema.get("parameters", ()), *(_parameters(query) if query else ())]
        described["responses"] = schema.get("responses", {status: reply}) | problems
        entry = ROUTES.setdefault(path, Route(path))
        entry.handlers[method.lower()] = extend_schema(**described)(handler)
        entry.who[method] = who
        return function

    return register
