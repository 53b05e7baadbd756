from django.urls import path
from django.views.generic import RedirectView

_later = RedirectView.as_view(url="/workflows/")

urlpatterns = [
    path("workflows/new/", _later, name="workflow-new"),
    path("workflows/<slug:slug>/edit/", _later, name="editor"),
    path("workflows/<slug:slug>/history/", _later, name="workflow-history"),
]
