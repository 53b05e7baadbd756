"""The hash chain over a run's events. It needs no Django, so that it can be checked offline."""

import hashlib
import hmac

from agentrun_web.language import codec

NO_HASH = b""


def payload_digest(key: bytes, text: bytes | memoryview) -> bytes:
    """Keyed, so that once the key is erased nobody can test guesses at what the payload was."""
    # `hmac.digest` gives up the GIL however short the text, and must then queue for it.
    return hmac.new(key, text, "sha256").digest()


def link(previous: bytes, header: tuple[str | int, ...], digest: bytes) -> bytes:
    """`header` is the run's id and the event's seq, time, type, label, path and request."""
    return hashlib.sha256(previous + digest + codec.encode(header)).digest()
