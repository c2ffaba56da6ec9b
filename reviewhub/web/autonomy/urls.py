from django.urls import path

from reviewhub.web.autonomy import views

urlpatterns = [
    path("autonomy", views.index, name="autonomy"),
    path("autonomy/<str:name>", views.detail, name="domain_autonomy"),
]
