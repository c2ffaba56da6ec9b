from django.urls import path

from reviewhub.web.records import acting, reading

urlpatterns = [
    path("records/", reading.record_list, name="records"),
    path("records/new/", acting.new_record, name="new_record"),
    path("records/<str:label>/", reading.record_page, name="record"),
    *(
        path(f"records/<str:label>/{name}/", acting.act_on_record, {"name": name}, name=f"{name}_record")
        for name in acting.ACTS
    ),
]
