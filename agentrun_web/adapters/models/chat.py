"""One request to a chat model, through pydantic-ai."""

import asyncio
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from inspect import signature
from typing import Any

import httpx2
from pydantic_ai import direct, exceptions
from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter, ModelResponse, TextPart
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.providers import Provider, infer_provider, infer_provider_class
from pydantic_ai.settings import ModelSettings

from agentrun_web.adapters.clients import kept
from agentrun_web.adapters.models.spec import ModelSpec, model_failure
from agentrun_web.adapters.sdk_http import causes, own_failure, shared_client
from agentrun_web.adapters.statuses import status_failure
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonError, JsonObject
from agentrun_web.language.failures import Failure, effect_failure

os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")


async def model_of(spec: ModelSpec) -> Model:
    made: list[Model] = kept(spec, list)
    if not made:
        try:
            # In a thread, since this is where the provider's SDK is imported.
            made.append(await asyncio.to_thread(_new_model, spec, shared_client()))
        except (exceptions.UserError, ImportError, ValueError) as error:
            raise model_failure(f"{spec.who} cannot be used. {error}") from None
    return made[0]


def _new_model(spec: ModelSpec, http: httpx2.AsyncClient) -> Model:
    def provider(name: str) -> Provider[Any]:
        if spec.kind == "openai_compatible":
            from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

            return OpenAICompatibleProvider(
                "openai-compatible", base_url=spec.url, api_key=spec.key, http_client=http
            )
        if name.startswith("gateway/"):
            return infer_provider(name)
        make: Any = infer_provider_class(name)
        given: JsonObject = {}
        if "http_client" in signature(make.__init__).parameters:
            given["http_client"] = http
        if spec.kind != "named":
            # Never left empty: the SDK would send the environment's key to this address.
            given |= {"base_url": spec.url, "api_key": spec.key or "no-key"}
        made: Provider[Any] = make(**given)
        return made

    prefix = {"named": "", "openai_compatible": "openai-chat:"}.get(spec.kind, f"{spec.kind}:")
    model = infer_model(prefix + spec.model, provider)
    # Both of these import or build much on first use.
    _ = model.profile, ModelMessagesTypeAdapter.dump_python([])
    return model


async def request(
    spec: ModelSpec,
    messages: Sequence[ModelMessage],
    parameters: ModelRequestParameters,
    settings: ModelSettings,
) -> ModelResponse:
    settings = settings | ModelSettings(max_retries=0)
    if spec.max_tokens:
        settings["max_tokens"] = spec.max_tokens
    try:
        return await direct.model_request(
            await model_of(spec),
            messages,
            model_settings=settings,
            model_request_parameters=parameters,
            instrument=False,
        )
    except exceptions.ContentFilterError:
        return ModelResponse([], finish_reason="content_filter")
    except Exception as error:
        if "Failed to parse input at pos" in str(getattr(error, "body", "")):
            # llama.cpp's HTTP 500 for a reply that is neither a tool call nor plain text.
            return ModelResponse([TextPart("(The server could not read this reply.)")])
        raise own_failure(error) or _failure(spec, error) from None


def _failure(spec: ModelSpec, error: Exception) -> Failure:
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return model_failure(f"{spec.who} has no credit or quota left: {error.body}")
    if isinstance(error, exceptions.ModelHTTPError):
        failure = status_failure(spec.who, error.status_code, str(error.body or ""), {})
        failure.retry_after_s = error.retry_after
        return failure
    if broken := [one for one in causes(error) if isinstance(one, httpx2.TransportError)]:
        return effect_failure("connection", f"{spec.who} cannot be reached: {broken[0]}")
    return model_failure(f"{spec.who} gave no usable reply: {error}")


def account(spec: ModelSpec, response: ModelResponse) -> JsonObject:
    """Who answered, and what it cost."""
    list_price = None
    if spec.kind != "openai_compatible":
        with suppress(LookupError, ValueError):
            list_price = float(response.cost().total_price)
    bill = spec.bill(response.usage.input_tokens, response.usage.output_tokens, list_price)
    return {"model": response.model_name or spec.model} | bill


def refusal_in(response: ModelResponse) -> str | None:
    refusal = (response.provider_details or {}).get("refusal")
    return str(refusal or "") if refusal or response.finish_reason == "content_filter" else None


def json_in(text: str) -> Json:
    """The one JSON object in a reply, which may have prose or a code fence around it."""
    with suppress(JsonError):
        return codec.parse(text)
    try:
        value, end = json.JSONDecoder().raw_decode(text, text.index("{"))
    except (ValueError, RecursionError):
        raise JsonError("The reply holds no complete JSON object.") from None
    if "{" in text[end:]:
        raise JsonError("The reply holds more than one JSON object.")
    return codec.check(value)


def provider_schema(schema: Json) -> Json:
    """With references under `$defs`, the only place where pydantic-ai looks for them."""
    text = codec.encode(schema).replace(b'"$ref":"#/definitions/', b'"$ref":"#/$defs/')
    renamed = codec.decode(text)
    if definitions := renamed.pop("definitions", None):
        renamed["$defs"] = renamed.get("$defs", {}) | definitions
    return renamed
