import hashlib


def digest(secret: str) -> str:
    """What is stored of a token or a link. They are random, so they need no salt."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
