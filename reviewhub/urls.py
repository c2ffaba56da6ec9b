from django.urls import include, path

from reviewhub.runtime.health import healthz
from reviewhub.web.govern.welcome import welcome

urlpatterns = [
    path("api/v1/", include("reviewhub.api.urls")),
    path("healthz", healthz, name="healthz"),
    path("", include("reviewhub.web.urls")),
    path("accounts/welcome/<int:number>/<str:secret>", welcome, name="welcome"),
    path("accounts/", include("reviewhub.runtime.accounts")),
]
