"""The peers' step as one of our Python tools, in this process. Only its entry point is skipped."""

from agentrun_web.adapters.tools import python
from agentrun_web.connections.changes import save_connection
from agentrun_web.connections.models import Connection, Kind, Tool
from tests.benchmarks.step import tool


def install_tool(user):
    python.load = lambda group, name: tool
    connection = Connection(name="benchmark", kind=Kind.PYTHON, at_once=10_000)
    described = python.python_tool("tool").describe()
    tools = [Tool(name="tool", config={"remote_name": "tool"}, **described)]
    save_connection(connection, by=user, tools=tools)
