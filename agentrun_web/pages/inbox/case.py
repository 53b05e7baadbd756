"""One case: why it is here, its values, and the decision."""

from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from agentrun_web.accounts.access import Right, may
from agentrun_web.adapters.attachments import IMAGES, PDF
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.files import files_in
from agentrun_web.language.naming import label_of
from agentrun_web.pages.inbox.case_form import CaseForm
from agentrun_web.pages.inbox.listing import filters_of, to_case_after
from agentrun_web.pages.inbox.why import why_of
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.values.fields import problems_of
from agentrun_web.refusals import Conflict, Invalid, invalid
from agentrun_web.reviews.deciding import Verdict, decide, why_barred
from agentrun_web.reviews.models import Queue, Review, ReviewStatus, ReviewType
from agentrun_web.reviews.queues import members_of
from agentrun_web.reviews.reading import (
    case_of,
    find_review,
    proposal_of,
    shown_file,
    shown_with,
    visible_reviews,
)
from agentrun_web.runs.downloads import file_response
from agentrun_web.runs.models import File
from agentrun_web.runs.reading import let_settle

_PATIENCE_FOR_A_SEQUEL_S = 1.0


def case_page(request: SignedInRequest, review_id: str) -> HttpResponse:
    review = find_review(review_id, by=request.user)
    case = case_of(review)
    form = CaseForm(case, *proposal_of(review))
    if request.method != "POST":
        return _show(request, review, case, form, {})
    try:
        return _decide(request, review, form)
    except Invalid as refusal:
        return _show(request, review, case, form, problems_of(refusal))
    except Conflict as refusal:
        messages.error(request, f"Your decision was not recorded. {refusal.message}")
        return redirect(request.get_full_path())


def _decide(request: SignedInRequest, review: Review, form: CaseForm) -> HttpResponse:
    reason, revision = (
        request.POST.get("reason", "").strip() or None,
        request.POST.get("revision", ""),
    )
    seen = int(revision[:9]) if revision.isdecimal() else 0
    edits, answer = form.read(request)
    if "reject" in request.POST and not reason:
        raise invalid(
            "/reason", "Say what was wrong." if review.own_case else "Say why you are rejecting it."
        )
    verdict: Verdict = "reject" if "reject" in request.POST else "approve"
    decided = decide(
        review.pk,
        verdict,
        by=request.user,
        reason=reason,
        edits=edits,
        answer=answer,
        revision=seen,
    )
    told = (
        "Your approval is recorded, and it waits for another"
        if decided.is_open
        else _decision_in_words(decided, answer)
    )
    messages.success(request, f"{told}: {review.summary[:120]}")
    if (
        not decided.is_open
        and not visible_reviews(request.user).filter(status=ReviewStatus.OPEN).exists()
    ):
        # The run may be about to ask its next question.
        let_settle(review.run_id, _PATIENCE_FOR_A_SEQUEL_S)
    return to_case_after(request, decided)


def _decision_in_words(review: Review, answer: Json) -> str:
    is_approved = review.status == ReviewStatus.APPROVED
    if review.type == ReviewType.SPOT_CHECK and review.decided_by:
        return "Noted as right" if is_approved else "Noted as wrong"
    return "Answered" if is_approved and answer is not None else review.get_status_display()


def _show(
    request: SignedInRequest,
    review: Review,
    case: JsonObject,
    form: CaseForm,
    problems: dict[str, str],
) -> HttpResponse:
    user, approvers = request.user, list(review.approvers.all())
    may_work = review.is_open and may(user, Right.REVIEW)
    is_held = review.holder not in (None, user) and not may(user, Right.ADMINISTER)
    may_decide = may_work and not is_held
    edits, answer = proposal_of(review)
    shown, schemas = shown_with(case, edits), case.get("schemas", {})
    status = 422 if problems else 200
    context = {
        "review": review,
        "case": case,
        "workflow": review.run.workflow,
        "shown": [
            (label_of(path, schemas.get(path, {})), value, schemas.get(path))
            for path, value in shown.items()
            if not (may_decide and path in case.get("editable", ()))
        ],
        "changes": form.changes(),
        "checks": form.checks(),
        "answer": answer,
        "standing": _decision_in_words(review, answer),
        "previews": _previews(review, shown),
        "files_url": reverse("review", args=[review.pk]) + "files/",
        "approvers": approvers,
        "may_work": may_work,
        "may_decide": may_decide,
        "barred": "You have approved this. It needs someone else too."
        if user in approvers
        else why_barred(review, user),
        "members": members_of(review.queue) if may_work else [],
        "queues": list(Queue.objects.values_list("name", flat=True)),
        "notes": review.notes.order_by("pk"),
        "query": urlencode(filters_of(request)),
        "reason": request.POST.get("reason", ""),
        "reason_problem": problems.pop("/reason", ""),
        **(form.fields(problems) if may_decide else {}),
        "problems": problems,
        **(why_of(review, case) if case else {}),
    }
    return render(request, "inbox/case.html", context, status=status)


def _previews(review: Review, shown: JsonObject) -> list[JsonObject]:
    digests = [file["file"][:64] for _, file in files_in(shown)][:50]
    files = File.objects.filter(run_id=review.run_id, digest__in=digests, type__in=[PDF, *IMAGES])
    return [dict(file) for file in files.values("digest", "name", "type")[:3]] if digests else []


@require_safe
def file(request: SignedInRequest, review_id: str, digest: str) -> HttpResponse:
    return file_response(shown_file(review_id, digest, by=request.user))
