"""The hash chain over a run's events. It needs no Django, so that it can be checked offline."""

import hashlib
from collections.abc import Callable

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.hmac import HMAC

from agentrun_web.language import codec

NO_HASH = b""
Digester = Callable[[bytes | memoryview], bytes]


def digester(key: bytes) -> Digester:
    """Keyed, so that once the key is erased nobody can test guesses at what a payload was."""
    keyed = HMAC(key, SHA256())

    def digest_of(text: bytes | memoryview) -> bytes:
        one = keyed.copy()
        one.update(text)
        return one.finalize()

    return digest_of


def link(previous: bytes, header: tuple[str | int, ...], digest: bytes) -> bytes:
    """`header` is the run's id and the event's seq, time, type, label, path and request."""
    return hashlib.sha256(previous + digest + codec.encode(header)).digest()
