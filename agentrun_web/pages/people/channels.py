"""The channels through which people hear of cases, and through which workflows send messages."""

from django.contrib import messages
from django.db.models import Max, QuerySet
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agentrun_web.accounts.access import Right, require
from agentrun_web.connections import changes
from agentrun_web.connections.models import Connection, Kind
from agentrun_web.notifications.channels import save_channel, send_test
from agentrun_web.notifications.models import Notice
from agentrun_web.pages.people.channel_forms import ChannelForm, ChatForm, EmailForm
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.refusals import Conflict, Invalid, NotFound
from agentrun_web.reviews.models import Queue

_RECENT_NOTICES = 20
_FIELD_AT = {"/secret": "address", "/name": "tool"}


def channels(request: SignedInRequest) -> HttpResponse:
    require(request.user, Right.AUDIT)
    found = Connection.objects.filter(kind=Kind.MESSAGE).select_related("subscription")
    tried = Notice.objects.exclude(tried_at=None).values("subscription").annotate(last=Max("pk"))
    notices = Notice.objects.filter(pk__in=tried.values("last")).select_related("subscription")
    latest = {notice.subscription.channel_id: notice for notice in notices}
    rows = [
        (channel, latest.get(channel.pk))
        for channel in found.prefetch_related("tools").order_by(Lower("name"))
    ]
    return render(request, "channels/list.html", {"tab": "channels", "rows": rows})


def new(request: SignedInRequest, *, is_email: bool) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    return _edit(request, Connection(kind=Kind.MESSAGE), EmailForm if is_email else ChatForm)


def edit(request: SignedInRequest, channel_id: int) -> HttpResponse:
    channel = _find(request, channel_id)
    return _edit(request, channel, EmailForm if "email" in channel.config else ChatForm)


@require_POST
def test(request: SignedInRequest, channel_id: int) -> HttpResponse:
    if problem := send_test(_find(request, channel_id), by=request.user):
        messages.error(request, problem)
    else:
        messages.success(request, "The test message was accepted. Check that it has arrived.")
    return redirect("channel", channel_id)


@require_POST
def remove(request: SignedInRequest, channel_id: int) -> HttpResponse:
    changes.remove(_find(request, channel_id), by=request.user)
    messages.success(request, "The channel is removed.")
    return redirect("channels")


def _edit(request: SignedInRequest, channel: Connection, sort: type[ChannelForm]) -> HttpResponse:
    channel_id = channel.pk
    queues = list(Queue.objects.values_list("name", flat=True))
    form = sort(request.POST or None, channel, queues)
    if form.is_valid():
        try:
            save_channel(channel, form.fill_in(), form.wishes(), form.new_tools(), by=request.user)
        except (Conflict, Invalid) as refusal:
            _show_on(form, refusal)
        else:
            messages.success(request, "The channel is saved. Send a test to see that it works.")
            return redirect("channel", channel.pk)
    stored = _find(request, channel_id) if channel_id else None
    context = {
        "tab": "channels",
        "form": form,
        "channel": stored,
        "is_email": sort is EmailForm,
        "notices": _notices(stored)[:_RECENT_NOTICES] if stored else [],
    }
    return render(request, "channels/edit.html", context)


def _show_on(form: ChannelForm, refusal: Conflict | Invalid) -> None:
    whole = {"message": refusal.message} | refusal.facts
    for issue in refusal.issues if isinstance(refusal, Invalid) else [whole]:
        field = _FIELD_AT.get(issue.get("path", ""))
        form.add_error(field if field in form.fields else None, issue["message"])


def _find(request: SignedInRequest, channel_id: int) -> Connection:
    require(request.user, Right.ADMINISTER)
    if channel := Connection.objects.filter(kind=Kind.MESSAGE, pk=channel_id).first():
        return channel
    raise NotFound("There is no such channel.")


def _notices(channel: Connection) -> QuerySet[Notice]:
    return Notice.objects.filter(subscription__channel=channel).order_by("-pk")
