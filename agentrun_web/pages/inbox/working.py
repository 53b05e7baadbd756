"""Claiming, handing on and commenting on a case."""

from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from agentrun_web.pages.inbox.listing import filters_of
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.refusals import Conflict, Invalid
from agentrun_web.reviews import claims


@require_POST
def work_on(request: SignedInRequest, review_id: str) -> HttpResponse:
    post, user = request.POST, request.user
    try:
        match post.get("do"):
            case "claim":
                claims.claim(review_id, by=user)
            case "release":
                claims.release(review_id, by=user)
            case "assign":
                claims.reassign(review_id, post.get("to", ""), by=user)
            case "move":
                claims.move(review_id, post.get("queue", ""), by=user)
            case _:
                claims.comment(review_id, post.get("text", ""), by=user)
    except Conflict as refusal:
        messages.error(request, refusal.message)
    except Invalid as refusal:
        messages.error(request, refusal.issues[0]["message"])
    return redirect(f"{reverse('review', args=[review_id])}?{urlencode(filters_of(request))}")
