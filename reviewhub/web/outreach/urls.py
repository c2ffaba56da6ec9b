from django.urls import path

from reviewhub.web.outreach import own, views

urlpatterns = [
    path("notifications", views.index, name="notifications"),
    path("notifications/-/new-channel", views.add_channel, name="channel_add"),
    path("notifications/-/new-subscription", views.add_subscription, name="subscription_add"),
    path("notifications/<str:name>", views.detail, name="outlet"),
    path("notifications/<str:name>/edit", views.edit, name="outlet_edit"),
    path("notifications/<str:name>/take-over", views.take, name="outlet_take_over"),
    path("notifications/<str:name>/test", views.test, name="outlet_test"),
    path("notifications/<str:name>/retry", views.retry, name="outlet_retry"),
    path("notifications/<str:name>/skip-failed", views.skip, name="outlet_skip"),
    path("notifications/<str:name>/remove", views.remove, name="outlet_remove"),
    path("your-notifications", own.choose, name="own_notifications"),
]
