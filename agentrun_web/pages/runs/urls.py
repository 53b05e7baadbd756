from django.urls import include, path

from agentrun_web.pages.runs import changing, forking, listing, reading, records

_OF_A_RUN = [
    path("", reading.run_page, name="run"),
    path("cancel/", changing.cancel, name="run-cancel"),
    path("retry/", changing.retry, name="run-retry"),
    path("erase/", changing.erase, name="run-erase"),
    path("fork/", forking.fork, name="run-fork"),
    path("export/", records.export, name="run-export"),
    path("case-file/", records.case_file, name="run-case-file"),
    path("reports/<int:seq>/", records.report, name="run-report"),
    path("files/<slug:digest>/", records.file, name="run-file"),
]

urlpatterns = [
    path("runs/", listing.run_list, name="runs"),
    path("runs/csv/", listing.as_csv, name="runs-csv"),
    path("runs/retry/", changing.retry_found, name="runs-retry"),
    path("runs/erase/", changing.erase_found, name="runs-erase"),
    path("runs/<slug:run_id>/", include(_OF_A_RUN)),
]
