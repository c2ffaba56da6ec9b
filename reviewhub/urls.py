from django.urls import include, path

from reviewhub.runtime.health import healthz

urlpatterns = [
    path("api/v1/", include("reviewhub.api.urls")),
    path("healthz", healthz, name="healthz"),
    path("", include("reviewhub.web.urls")),
    path("accounts/", include("reviewhub.web.signing_in.urls")),
]
