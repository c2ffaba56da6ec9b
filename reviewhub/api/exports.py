"""Cases, decisions and recorded panels as files."""

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter

from policies.access import Access
from policies.roles import Ability
from reviewhub.api.routing import route
from reviewhub.exporting.exporter import ExportOptions, as_download, export_cases
from reviewhub.exporting.formats import FORMATS
from reviewhub.exporting.tables import TABLES


@route(
    "GET",
    "exports/<str:kind>",
    who=(Ability.READ,),
    parameters=[OpenApiParameter("kind", str, OpenApiParameter.PATH, enum=list(TABLES))],
    responses={(200, form.content_type.partition(";")[0]): OpenApiTypes.BINARY for form in FORMATS.values()},
)
def export(access: Access, kind: str, query: ExportOptions) -> StreamingHttpResponse:
    """Every case, decision or recorded panel that the caller may read, as one file"""
    return as_download(export_cases(access, kind, query), kind, query)
