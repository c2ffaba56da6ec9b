from allauth.account.decorators import secure_admin_login
from django.contrib import admin
from django.urls import include, path

from reviewhub.runtime.health import healthz

# Django admin's own sign-in form has no rate limit.
admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]

urlpatterns = [
    path("api/v1/", include("reviewhub.api.urls")),
    path("healthz", healthz, name="healthz"),
    path("", include("reviewhub.web.urls")),
    path("accounts/", include("reviewhub.runtime.accounts")),
    path("admin/", admin.site.urls),
]
