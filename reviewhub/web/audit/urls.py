from django.urls import path

from reviewhub.web.audit import drift, replaying
from reviewhub.web.audit.logs import site
from reviewhub.web.audit.site import for_auditors

urlpatterns = [
    path("admin/", for_auditors(site.front_page), name="audit"),
    path("admin/", site.urls),
    path("cases/<str:label>/replay/", replaying.replay_case, name="replay"),
    path("cases/<str:label>/recompute/", replaying.recompute_case, name="recompute"),
    path("operations/drift", drift.drift_report, name="drift"),
]
