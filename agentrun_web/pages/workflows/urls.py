from django.urls import path

from agentrun_web.pages.workflows import starting, views

urlpatterns = [
    path("workflows/", views.workflow_list, name="workflows"),
    path("workflows/<slug:slug>/", views.overview, name="workflow"),
    path("workflows/<slug:slug>/run/", starting.start, name="run-start"),
    path("workflows/<slug:slug>/retention/", views.retention, name="retention"),
]
