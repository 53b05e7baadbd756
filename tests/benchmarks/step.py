"""The peers' step."""

import asyncio
import base64
import random


async def tool(delay: float) -> str:
    if delay:
        await asyncio.sleep(delay)
    return base64.b64encode(random.randbytes(150)).decode()
