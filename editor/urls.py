from django.urls import include, path

from editor import approving, endpoints, history, pages, trials

_WORKFLOW_PAGES = [
    path("edit/", pages.edit, name="editor"),
    path("history/", history.history, name="workflow-history"),
    path("history/compare/", history.comparison, name="workflow-compare"),
    path("history/<str:ref>/download/", history.download, name="workflow-download"),
    path("history/<str:ref>/restore/", history.restore, name="workflow-restore"),
    path("import/", history.import_draft, name="workflow-import"),
    path("rename/", history.rename, name="workflow-rename"),
    path("copy/", history.copy, name="workflow-copy"),
    path("archive/", history.archive, name="workflow-archive"),
    path("approval/", history.second_approver, name="workflow-approval"),
]
_WORKFLOW_ENDPOINTS = [
    path("draft", endpoints.draft),
    path("catalog", endpoints.catalog),
    path("check", endpoints.check),
    path("values", endpoints.values),
    path("changes", endpoints.changes),
    path("publish", endpoints.publish),
    path("test", trials.start),
    path("results", trials.past_results),
]

urlpatterns = [
    path("workflows/new/", pages.new_workflow, name="workflow-new"),
    path("workflows/<slug:slug>/", include(_WORKFLOW_PAGES)),
    path("proposals/<int:proposal_id>/", approving.proposal, name="proposal"),
    path("proposals/<int:proposal_id>/withdraw/", approving.withdraw, name="proposal-withdraw"),
    path("editor/workflows/<slug:slug>/", include(_WORKFLOW_ENDPOINTS)),
    path("editor/formula", trials.formula),
    path("editor/files", trials.upload_file),
    path("editor/runs/<str:run_id>/events", trials.events),
    path("editor/runs/<str:run_id>/cancel", trials.cancel),
]
