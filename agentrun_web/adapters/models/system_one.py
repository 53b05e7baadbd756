"""Jev, or any other server that speaks System One, through typesafe-sdk."""

from pydantic import BaseModel, Field, FiniteFloat
from typesafe_sdk import (
    AsyncTypeSafeClient,
    RetryPolicy,
    TypeSafeAPIConnectionError,
    TypeSafeAPIError,
    TypeSafeAPIResponseValidationError,
    TypeSafeError,
    Usage,
)

from agentrun_web.adapters.clients import kept
from agentrun_web.adapters.models.spec import VENDOR_ADDRESSES, ModelSpec, model_failure
from agentrun_web.adapters.sdk_http import shared_client
from agentrun_web.adapters.statuses import status_failure
from agentrun_web.interpreter.requests import JudgeRequest
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.failures import effect_failure


class _Reply(BaseModel):
    """The SDK's own model would drop a refusal. The interpreter checks the answers."""

    answers: dict[str, JsonObject]
    model: str | None = None
    usage: Usage | None = None
    cost_usd: FiniteFloat | None = Field(default=None)


async def ask(spec: ModelSpec, request: JudgeRequest) -> JsonObject:
    try:
        reply = await kept(spec, lambda: _client(spec)).system_one(
            request.state,
            request.questions,  # type: ignore[arg-type]
            model=request.model,
            response_model=_Reply,
        )
    except TypeSafeAPIResponseValidationError as error:
        place = f" at {error.field_path}" if error.field_path else ""
        raise model_failure(f"{spec.who} sent a reply that cannot be read{place}.") from None
    except TypeSafeAPIError as error:
        # Not the SDK's own message, which may cut a secret in half.
        raise status_failure(spec.who, error.status, str(error.body or ""), error.headers) from None
    except TypeSafeAPIConnectionError as error:
        raise effect_failure("connection", f"{spec.who} cannot be reached. {error}") from None
    except TypeSafeError as error:
        raise model_failure(f"{spec.who} cannot be asked. {error}") from None
    assert isinstance(reply, _Reply)
    usage = reply.usage or Usage()
    bill = spec.bill(usage.input_tokens or 0, usage.output_tokens or 0, reply.cost_usd)
    return {"answers": reply.answers, "model": reply.model or spec.model} | bill


def _client(spec: ModelSpec) -> AsyncTypeSafeClient:
    return AsyncTypeSafeClient(
        api_key=spec.key or "no-key",
        base_url=spec.url,
        model=spec.model,
        retry=RetryPolicy(max_retries=0),
        compression=None if spec.url == VENDOR_ADDRESSES["system_one"] else False,
        http_client=shared_client(),
    )
