"""Help articles, and the tool that searches them."""

from collections.abc import Iterable

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.adapters.tools.articles import ArticleError, read_article
from agentrun_web.audit.log import record
from agentrun_web.connections import catalog
from agentrun_web.connections.changes import next_revision
from agentrun_web.connections.models import Article, Connection, Safety, Tool
from agentrun_web.refusals import Invalid, issue
from agentrun_web.storage.writer import write

_TEXT = {"type": "string"}
_ARGUMENTS = {
    "type": "object",
    "properties": {
        "query": _TEXT | {"description": "What to look for, in plain words."},
        "limit": {
            "type": "integer",
            "minimum": 1,
            "maximum": 20,
            "description": "How many passages to return, at most. Five if left out.",
        },
    },
    "required": ["query"],
    "additionalProperties": False,
}
_PASSAGE = {
    "type": "object",
    "properties": {"title": _TEXT, "source": _TEXT, "text": _TEXT, "score": {"type": "number"}},
    "required": ["title", "source", "text", "score"],
}
_RESULT = {
    "type": "object",
    "properties": {"passages": {"type": "array", "items": _PASSAGE}},
    "required": ["passages"],
}


def search_tool(name: str) -> Tool:
    return Tool(
        name=name,
        description="Searches the help articles. Returns the best passages first, with sources.",
        args_schema=_ARGUMENTS,
        result_schema=_RESULT,
        safety=Safety.READ_ONLY,
    )


def add_articles(connection: Connection, files: Iterable[tuple[str, bytes]], *, by: User) -> int:
    """Adds all of them or none. A file replaces an earlier one of the same name."""
    require(by, Right.ADMINISTER)
    articles = read_articles(files)
    write(lambda: store_articles(connection, articles, by.username))
    return len(articles)


def read_articles(files: Iterable[tuple[str, bytes]]) -> list[Article]:
    articles: dict[str, Article] = {}
    problems = []
    for name, content in files:
        try:
            if name in articles:
                raise ArticleError(f"Two of the files are named {name}. Rename one.")
            passages = read_article(name, content)
            articles[name] = Article(name=name, passages=passages, passage_count=len(passages))
        except ArticleError as error:
            problems.append(issue("", str(error)))
    if problems:
        raise Invalid(problems)
    return list(articles.values())


def store_articles(connection: Connection, articles: list[Article], actor: str) -> None:
    names = [article.name for article in articles]
    Article.objects.filter(connection=connection, name__in=names).delete()
    for article in articles:
        article.connection = connection
    Article.objects.bulk_create(articles)
    _note_change(connection, actor, "articles.added", names)


def remove_article(article: Article, *, by: User) -> None:
    require(by, Right.ADMINISTER)

    def change() -> None:
        _note_change(article.connection, by.username, "articles.removed", [article.name])
        article.delete()

    write(change)


def _note_change(connection: Connection, actor: str, action: str, names: list[str]) -> None:
    Connection.objects.filter(pk=connection.pk).update(revision=next_revision())
    record(actor, action, connection.name, files=names)
    catalog.changed()
