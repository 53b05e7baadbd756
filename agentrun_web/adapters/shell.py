"""Shell steps, for runs whose caller trusts the document. A server never runs them."""

import asyncio
import os
import signal
from contextlib import suppress
from pathlib import Path

from agentrun_web.interpreter.requests import EffectRequest
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.failures import Failure, effect_failure
from agentrun_web.language.validation.rules import leaves_its_folder

_MOST_OUTPUT_BYTES = 2**20


async def run_shell(request: EffectRequest) -> JsonObject:
    for path in filter(leaves_its_folder, request.produces):
        raise Failure("effect_path_escape", f'"{path}" is outside this folder.', item_failure=True)
    process = await asyncio.create_subprocess_shell(
        request.input["command"],
        env=os.environ | request.input.get("env", {}),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        start_new_session=True,
    )
    try:
        outputs = await asyncio.gather(_start_of(process.stdout), _start_of(process.stderr))
        code = await process.wait()
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
        raise
    stdout, stderr = (one[:_MOST_OUTPUT_BYTES].decode(errors="replace") for one in outputs)
    if code:
        raise effect_failure("exit", f"The command exited with {code}. {stderr[-500:]}".strip())
    for path in request.produces:
        if not Path(path).exists():
            message = f'The command did not make "{path}".'
            raise Failure("effect_produces_missing", message, item_failure=True)
    is_cut = max(map(len, outputs)) > _MOST_OUTPUT_BYTES
    return {"code": code, "stdout": stdout, "stderr": stderr, "truncated": is_cut}


async def _start_of(stream: asyncio.StreamReader | None) -> bytes:
    kept = b""
    while stream and (chunk := await stream.read(2**16)):
        kept += chunk if len(kept) <= _MOST_OUTPUT_BYTES else b""
    return kept
