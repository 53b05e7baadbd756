"""The peers' step as one of our Python tools. Only its entry point is skipped."""

import asyncio
import base64
import random

from agentrun_web.adapters.tools import python
from agentrun_web.connections.changes import save_connection
from agentrun_web.connections.models import Connection, Kind, Tool


async def tool(delay: float) -> str:
    if delay:
        await asyncio.sleep(delay)
    return base64.b64encode(random.randbytes(150)).decode()


def install_tool(user):
    python.load = lambda group, name: tool
    connection = Connection(name="benchmark", kind=Kind.PYTHON, at_once=10_000)
    described = python.python_tool("tool").describe()
    save_connection(
        connection, by=user, tools=[Tool(name="tool", config={"remote_name": "tool"}, **described)]
    )
