from django.urls import path

from reviewhub.web.review import acting, bulk, case, deciding, lists, new_case, record

urlpatterns = [
    path("queue/", lists.queue, name="queue"),
    path("queue/next/", lists.start_reviewing, name="next_case"),
    path("queue/reopen/", lists.reopenings, name="reopenings"),
    path("queue/bulk/", bulk.decide_in_bulk, name="bulk"),
    path("cases/", lists.all_cases, name="cases"),
    path("cases/new/", new_case.new_case, name="new_case"),
    path("cases/<str:label>/", deciding.case_page, name="case"),
    path("cases/<str:label>/live/", case.live, name="case_live"),
    path("cases/<str:label>/skip/", deciding.skip, name="case_skip"),
    path("cases/<str:label>/comments/", case.comment, name="case_comment"),
    path("cases/<str:label>/record/<slug:part>/", record.record, name="case_record"),
    path("cases/<str:label>/do/<slug:name>/", acting.act, name="case_act"),
]
