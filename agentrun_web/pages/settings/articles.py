from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from agentrun_web.accounts.access import Right, require
from agentrun_web.adapters.tools.articles import MOST_FILE_BYTES
from agentrun_web.connections import knowledge
from agentrun_web.connections.models import Article, Kind
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.settings.connections import find_connection, show
from agentrun_web.refusals import Invalid


@require_POST
def upload(request: SignedInRequest, connection_id: int) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    connection = find_connection(connection_id, Kind.KNOWLEDGE)
    if not (uploads := request.FILES.getlist("files")):
        return show(request, connection, problems=["Choose at least one file."])
    files = ((one.name or "", one.read(MOST_FILE_BYTES + 1)) for one in uploads)
    try:
        count = knowledge.add_articles(connection, files, by=request.user)
    except Invalid as refusal:
        return show(request, connection, problems=[one["message"] for one in refusal.issues])
    messages.success(request, f"{count} file{pluralize(count)} can now be searched.")
    return redirect("connection", connection.pk)


@require_POST
def remove(request: SignedInRequest, connection_id: int, article_id: int) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    if article := Article.objects.filter(connection=connection_id, pk=article_id).first():
        knowledge.remove_article(article, by=request.user)
        messages.success(request, f"{article.name} is removed.")
    return redirect("connection", connection_id)
