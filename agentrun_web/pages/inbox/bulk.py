"""Deciding several cases at once, after a confirmation that lists them."""

from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from agentrun_web.accounts.access import Right, require
from agentrun_web.pages.inbox.listing import filters_of
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.runs.wording import counted
from agentrun_web.reviews.deciding import Verdict, decide_several
from agentrun_web.reviews.reading import (
    BY_URGENCY,
    case_of,
    proposal_of,
    shown_with,
    visible_reviews,
)

_MOST_AT_ONCE = 100


@require_POST
def decide_many(request: SignedInRequest) -> HttpResponse:
    require(request.user, Right.REVIEW)
    post, back = request.POST, f"{reverse('inbox')}?{urlencode(filters_of(request))}"
    verdict: Verdict = "approve" if post.get("decision") == "approve" else "reject"
    chosen = visible_reviews(request.user).filter(pk__in=post.getlist("review")[:_MOST_AT_ONCE])
    reviews, reason = list(chosen.order_by(*BY_URGENCY)), post.get("reason", "").strip()
    if "confirmed" not in post or (verdict == "reject" and not reason):
        rows = [(one, shown_with(case_of(one), proposal_of(one)[0])) for one in reviews]
        return render(request, "inbox/bulk.html", {"rows": rows, "verdict": verdict, "back": back})
    seen = {one.pk: post.get(f"revision {one.pk}", "") for one in reviews}
    revisions = {pk: int(text[:9]) if text.isdecimal() else 0 for pk, text in seen.items()}
    refused = decide_several(revisions, verdict, by=request.user, reason=reason or None)
    if done := len(reviews) - len(refused):
        messages.success(
            request,
            f"You {'approved' if verdict == 'approve' else 'rejected'} {counted(done, 'case')}.",
        )
    for review in reviews:
        if review.pk in refused:
            messages.error(request, f"Not decided: {review.summary[:80]} {refused[review.pk]}")
    return redirect(back)
