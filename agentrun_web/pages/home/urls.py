from django.urls import path

from agentrun_web.pages.home import views

urlpatterns = [path("", views.home, name="home")]
