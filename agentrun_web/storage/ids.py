import ssl
import time

ID_LENGTH = 28
random_bytes = ssl.RAND_bytes
"""Fit for keys. `secrets` gives up the GIL at each call, and must then queue for it."""


def new_id() -> str:
    """Unguessable, and sorts by the time at which it was made."""
    return f"{time.time_ns() // 1000:014x}{random_bytes(7).hex()}"


THIS_PROCESS = new_id()
