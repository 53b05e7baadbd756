"""The audit log."""

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from agentrun_web.accounts.access import Right, require
from agentrun_web.audit.models import Entry
from agentrun_web.pages.audit.entries import TOPICS, describe
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.runs.exporting import installation_fingerprint
from agentrun_web.runs.models import Run

_PAGE_SIZE = 100


@require_safe
def audit_log(request: SignedInRequest) -> HttpResponse:
    require(request.user, Right.AUDIT)
    entries = Entry.objects.order_by("-id")
    topic, words, before = (request.GET.get(name, "").strip() for name in ("topic", "q", "before"))
    if topic in TOPICS:
        starts = (Q(action__startswith=start) for start in TOPICS[topic].actions)
        entries = entries.filter(Q.create(list(starts), Q.OR))
    for word in words.split()[:10]:
        fields = ("actor", "action", "subject", "detail")
        holds = Q.create([(f"{one}__icontains", word[:200]) for one in fields], Q.OR)
        named = Run.objects.filter(Q(title__icontains=word) | Q(reference__icontains=word))
        entries = entries.filter(holds | Q(subject__in=named.values("pk")))
    if before.isdecimal():
        entries = entries.filter(pk__lt=int(before[:18]))
    page = list(entries[: _PAGE_SIZE + 1])
    context = {
        "entries": describe(page[:_PAGE_SIZE]),
        "older": page[_PAGE_SIZE - 1].pk if len(page) > _PAGE_SIZE else None,
        "topics": [(name, one.title) for name, one in TOPICS.items()],
        "fingerprint": installation_fingerprint(),
    }
    return render(request, "audit/log.html", context)
