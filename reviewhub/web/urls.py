from django.urls import include, path

from reviewhub.web import home

urlpatterns = [
    path("", home.home, name="home"),
    path("", include("reviewhub.web.goals.urls")),
    path("", include("reviewhub.web.records.urls")),
    path("", include("reviewhub.web.standing.urls")),
    path("", include("reviewhub.web.outreach.urls")),
    path("", include("reviewhub.web.transfer.urls")),
    path("", include("reviewhub.web.review.urls")),
    path("", include("reviewhub.web.operate.urls")),
    path("", include("reviewhub.web.govern.urls")),
    path("", include("reviewhub.web.autonomy.urls")),
    path("", include("reviewhub.web.audit.urls")),
]
