from django.urls import path

from reviewhub.web.standing import views

urlpatterns = [
    path("agents", views.index, name="standing"),
    path("agents/<str:domain>/<str:account>", views.detail, name="agent"),
    path("agents/<str:domain>/<str:account>/misconduct", views.confirm, name="agent_misconduct"),
    path("sanctions", views.sanctions, name="sanctions"),
    path("sanctions/<str:number>/lift", views.lift, name="lift_sanction"),
]
