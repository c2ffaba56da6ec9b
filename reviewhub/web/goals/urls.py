from django.urls import path

from reviewhub.web.goals import new_goal, views

urlpatterns = [
    path("goals/", views.goal_list, name="goals"),
    path("goals/new/", new_goal.new_goal, name="new_goal"),
    path("goals/<str:label>/", views.goal_page, name="goal"),
]
