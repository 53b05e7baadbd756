"""JavaScript in QuickJS, in pooled processes. Each call gets a fresh context and nothing else."""

import asyncio
import json
import queue
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from multiprocessing.connection import Connection
from pathlib import Path

from agentrun_web.interpreter.requests import CodeRequest, EffectRequest
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonError
from agentrun_web.language.failures import Failure
from agentrun_web.language.nodes import ExecutorCall

LONGEST_S = 5
LARGEST_RESULT = 32 * 2**20

_BIG = "\0big"
_MANY_DIGITS = re.compile(rb"\d{16}")
_LARGEST_EXACT = 2**53

_threads = ThreadPoolExecutor(max_workers=4, thread_name_prefix="sandbox")


class _Thrown(Exception):
    pass


class _Worker:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        script = Path(__file__).with_name("worker.py")
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", script, str(theirs.fileno()), str(LONGEST_S + 5)],
                env={},
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        self._pipe = Connection(ours.detach())
        try:
            self._pipe.recv_bytes()
        except EOFError:
            raise Failure("engine_error", "The JavaScript sandbox could not start.") from None

    def ask(self, action: str, source: str, arguments: bytes) -> bytes:
        try:
            self._pipe.send_bytes(codec.encode([action, source]))
            self._pipe.send_bytes(arguments)
            if self._pipe.poll(LONGEST_S):
                return self._pipe.recv_bytes(LARGEST_RESULT)
            why = f"it ran for more than {LONGEST_S} seconds"
        except (EOFError, OSError):
            why = f"it ran out of memory, or returned more than {LARGEST_RESULT // 2**20} MB"
        self._process.kill()
        self._process.wait()
        self._pipe.close()
        raise _Thrown(why)


_idle: queue.LifoQueue[_Worker] = queue.LifoQueue()


def _execute(action: str, source: str, arguments: list[Json]) -> Json:
    text = codec.encode(arguments)
    if _MANY_DIGITS.search(text):
        text = codec.encode(_with_big_marks(arguments))
    try:
        worker = _idle.get_nowait()
    except queue.Empty:
        worker = _Worker()
    reply = worker.ask(action, source, text)
    _idle.put(worker)
    if not reply.startswith(b"R"):
        raise _Thrown(reply[1:2001].decode(errors="ignore"))
    try:
        return codec.check(json.loads(reply[1:], object_hook=_big_if_marked))
    except (JsonError, ValueError, TypeError, RecursionError) as error:
        raise _Thrown(f"its result cannot be stored: {error}") from None


def _with_big_marks(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _with_big_marks(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_with_big_marks(member) for member in value]
    return {_BIG: str(value)} if isinstance(value, int) and abs(value) > _LARGEST_EXACT else value


def _big_if_marked(value: dict[str, Json]) -> Json:
    return int(value[_BIG]) if _BIG in value else value


async def _run(action: str, source: str, arguments: list[Json], code: str) -> Json:
    try:
        return await asyncio.wrap_future(_threads.submit(_execute, action, source, arguments))
    except _Thrown as thrown:
        raise Failure(code, str(thrown), item_failure=True) from None


async def run_code(request: CodeRequest) -> Json:
    arguments = [request.state, {"sop": request.sop}]
    return await _run("function", request.source, arguments, "code_transform_failed")


async def run_executor(request: EffectRequest) -> Json:
    assert isinstance(request.node, ExecutorCall)
    return await _run("statements", request.node.code, [request.input], "effect_failed")


@lru_cache(maxsize=4096)
def parse_code(source: str, form: str) -> str | None:
    """Why it does not parse, if it does not. Nothing of it runs."""
    try:
        _execute(f"parse {form}", source, [])
    except _Thrown as thrown:
        return str(thrown)
    return None
