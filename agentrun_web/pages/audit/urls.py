from django.urls import path

from agentrun_web.pages.audit import views

urlpatterns = [path("audit/", views.audit_log, name="audit")]
