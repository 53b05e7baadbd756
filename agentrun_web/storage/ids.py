import secrets
import time

ID_LENGTH = 28


def new_id() -> str:
    """Unguessable, and sorts by the time at which it was made."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(7)}"


THIS_PROCESS = new_id()
