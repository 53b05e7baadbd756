"""Setting up queues."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render

from agentrun_web.accounts.access import Right, may, require
from agentrun_web.accounts.models import User
from agentrun_web.pages.refusing import refusals_on
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.reviews import queues
from agentrun_web.reviews.models import Queue, Review, ReviewStatus


class QueueForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Queue
        fields = ["name", "has_every_reviewer", "members", "bars_starter", "allows_bulk"]
        widgets = {"members": forms.CheckboxSelectMultiple}
        labels = {
            "has_every_reviewer": "Every reviewer is a member",
            "bars_starter": "Whoever started a run cannot approve its cases",
            "allows_bulk": "Several cases may be decided at once",
        }
        help_texts = {
            "name": "Workflows send cases here by this name, so it cannot be changed later.",
            "members": "Admins see every queue, and are told of cases in one that has no members.",
        }

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["name"].disabled = bool(self.instance.pk)
        reviewers = [one.pk for one in User.objects.all() if may(one, Right.REVIEW)]
        self.fields["members"].queryset = User.objects.filter(pk__in=reviewers).order_by("username")  # type: ignore[attr-defined]


def queue_list(request: SignedInRequest) -> HttpResponse:
    require(request.user, Right.AUDIT)
    waiting = dict(
        Review.objects.filter(status=ReviewStatus.OPEN).values_list("queue").annotate(Count("pk"))
    )
    rows = [(one, waiting.pop(one.name, 0)) for one in Queue.objects.prefetch_related("members")]
    return render(
        request,
        "settings/queues.html",
        {"tab": "queues", "rows": rows, "unknown": list(waiting.items())[:20]},
    )


def edit(request: SignedInRequest, queue_id: int | None = None) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    queue = queues.find_queue(queue_id) if queue_id else Queue(name=request.GET.get("name", ""))
    if "remove" in request.POST and queue_id:
        queues.remove_queue(queue, by=request.user)
        messages.success(request, "The queue is removed. Its open cases have gone to the admins.")
        return redirect("queues")
    form = QueueForm(request.POST or None, instance=queue)
    if form.is_valid():
        with refusals_on(form):
            queues.save_queue(queue, form.cleaned_data["members"], by=request.user)
            messages.success(request, f"The queue {queue.name} is saved.")
            return redirect("queues")
    return render(request, "settings/queue.html", {"tab": "queues", "form": form, "queue": queue})
