"""Digests that stand for users' data in indexed columns."""

import hmac

from django.conf import settings

from agentrun_web.language import codec
from agentrun_web.language.codec import Json


def digest_of(value: Json) -> str:
    """The same whatever the order of keys, and keyed, since it outlives an erasure."""
    return hmac.digest(settings.SECRET_KEY.encode(), codec.encode(_sorted(value)), "sha256").hex()


def _sorted(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _sorted(value[key]) for key in sorted(value)}
    return [_sorted(member) for member in value] if isinstance(value, list) else value
