from django.urls import include, path

from agentrun_web.pages.triggers import batches, callbacks, overview, schedules, webhooks

_TRIGGERS = [
    path("", overview.overview, name="triggers"),
    path("api/", overview.from_a_program, name="trigger-api"),
    path("agents/", overview.for_agents, name="trigger-agents"),
    path("reference/", overview.reference, name="trigger-reference"),
    path("callbacks/", callbacks.of_workflow, name="callbacks"),
    path("schedules/new/", schedules.edit, name="schedule-new"),
    path("schedules/<slug:schedule_id>/", schedules.edit, name="schedule"),
    path("webhooks/new/", webhooks.edit, name="webhook-new"),
    path("webhooks/<slug:webhook_id>/", webhooks.edit, name="webhook"),
]
_BATCHES = [
    path("", batches.batch_list, name="batches"),
    path("uploads/<slug:sheet_id>/", batches.confirm, name="batch-confirm"),
    path("<slug:batch_id>/", batches.progress, name="batch"),
    path("<slug:batch_id>/results.csv", batches.download, {"kind": "csv"}, name="batch-csv"),
    path("<slug:batch_id>/results.xlsx", batches.download, {"kind": "xlsx"}, name="batch-xlsx"),
]

urlpatterns = [
    path("workflows/<slug:slug>/triggers/", include(_TRIGGERS)),
    path("workflows/<slug:slug>/batches/", include(_BATCHES)),
    path("schedules/preview/", schedules.preview, name="schedule-preview"),
    path("runs/<slug:run_id>/release-reference/", overview.release, name="run-release"),
    path("settings/callbacks/", callbacks.receivers, name="receivers"),
    path("settings/callbacks/<slug:receiver_id>/", callbacks.receivers, name="receiver"),
]
