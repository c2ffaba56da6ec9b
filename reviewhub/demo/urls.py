"""The demo's root. Nothing else includes it, so no other command has these routes."""

from django.urls import include, path

from reviewhub.demo import receiver, views

urlpatterns = [
    path("demo/enter", views.enter, name="demo_signed_out"),
    path("demo/enter/<str:secret>", views.enter),
    path("demo/switch", views.switch, name="demo_switch"),
    path("demo/scenarios", views.scenarios, name="demo_scenarios"),
    path("demo/received", views.received, name="demo_received"),
    path("demo/receiver", receiver.receive),
    path("", include("reviewhub.urls")),
]
