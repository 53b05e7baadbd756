"""The search tool that a new installation starts with."""

from pathlib import Path

from agentrun_web.audit.log import INSTALLATION
from agentrun_web.connections.changes import store_connection
from agentrun_web.connections.knowledge import read_articles, search_tool, store_articles
from agentrun_web.connections.models import Connection, Kind, Tool
from agentrun_web.storage.writer import write

_TOOL = "search_help"


def install_defaults() -> None:
    files = sorted(Path(__file__).with_name("help_articles").glob("*.md"))
    articles = read_articles((path.name, path.read_bytes()) for path in files)

    def change() -> None:
        if not Tool.objects.filter(name=_TOOL).exists():
            connection = Connection(
                name="Help articles", kind=Kind.KNOWLEDGE, config={"language": "english"}
            )
            store_connection(connection, INSTALLATION, None, [search_tool(_TOOL)])
            store_articles(connection, articles, INSTALLATION)

    write(change)
