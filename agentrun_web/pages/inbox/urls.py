from django.urls import include, path

from agentrun_web.pages.inbox import bulk, case, dashboard, listing, queues, working

_OF_A_CASE = [
    path("", case.case_page, name="review"),
    path("next/", listing.next_case, name="review-next"),
    path("work/", working.work_on, name="review-work"),
    path("files/<slug:digest>/", case.file, name="review-file"),
]

urlpatterns = [
    path("inbox/", listing.inbox, name="inbox"),
    path("inbox/count/", listing.count, name="inbox-count"),
    path("inbox/several/", bulk.decide_many, name="inbox-bulk"),
    path("inbox/dashboard/", dashboard.dashboard, name="inbox-dashboard"),
    path("inbox/<slug:review_id>/", include(_OF_A_CASE)),
    path("settings/queues/", queues.queue_list, name="queues"),
    path("settings/queues/new/", queues.edit, name="queue-new"),
    path("settings/queues/<int:queue_id>/", queues.edit, name="queue"),
]
