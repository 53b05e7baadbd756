"""A proposed version before its second person."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from agentrun_web.actions.publishing import decide_proposal
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.refusals import Conflict, Invalid
from agentrun_web.workflows import proposals
from editor.snapshots import Snapshot, side_by_side


@require_http_methods(["GET", "HEAD", "POST"])
def proposal(request: SignedInRequest, proposal_id: int) -> HttpResponse:
    refusal = None
    if request.method == "POST":
        approve, reason = request.POST.get("decision") == "approve", request.POST.get("reason", "")
        try:
            decide_proposal(proposal_id, approve=approve, reason=reason, by=request.user)
        except (Conflict, Invalid) as error:
            refusal = error
        else:
            return redirect("proposal", proposal_id)
    found = proposals.find_proposal(proposal_id, by=request.user)
    former = found.replaces
    before = Snapshot(f"Version {former.number}", former.text) if former else None
    context = {
        "proposal": found,
        "workflow": found.workflow,
        "may_decide": proposals.awaiting(request.user).filter(pk=found.pk).exists(),
        "refusal": refusal,
        **side_by_side(before, Snapshot("Proposed", found.version.text)),
    }
    status = refusal.status if refusal else 200
    return render(request, "editor/proposal.html", context, status=status)


@require_POST
def withdraw(request: SignedInRequest, proposal_id: int) -> HttpResponse:
    proposals.withdraw(proposal_id, by=request.user)
    messages.success(request, "The proposed version was withdrawn.")
    return redirect("proposal", proposal_id)
