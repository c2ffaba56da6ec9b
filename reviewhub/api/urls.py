from importlib import import_module

from django.http import HttpRequest, HttpResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt

from reviewhub.api.cases import CASE
from reviewhub.api.routing import ROUTES
from reviewhub.api.waiting import after_waiting
from reviewhub.core.errors import NotFound
from reviewhub.runtime.problems import problem_reply

for module in (
    *("feeds", "signals", "cases", "grants", "goals", "records", "standing", "reviewers", "domains", "autonomy"),
    *("holds", "history", "exports", "outreach"),
):
    import_module(f"{__package__}.{module}")


@csrf_exempt
def no_such_route(request: HttpRequest) -> HttpResponse:
    return problem_reply(NotFound("The API has no such route. Routes have no trailing slash.", code="no_such_route"))


@csrf_exempt
def openapi(request: HttpRequest) -> HttpResponse:
    from drf_spectacular.renderers import OpenApiJsonRenderer2
    from drf_spectacular.views import SpectacularAPIView

    return SpectacularAPIView.as_view(renderer_classes=[OpenApiJsonRenderer2], permission_classes=[])(request)


# A fixed path must come before one with a parameter in the same place.
in_order = sorted(ROUTES.items(), key=lambda entry: entry[0].count("<"))
urlpatterns = [
    *(path(name, after_waiting(route.view()) if name == CASE else route.view()) for name, route in in_order),
    path("openapi.json", openapi),
    re_path("", no_such_route),
]
