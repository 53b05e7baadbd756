"""An agent that exists already, as an HTTP endpoint or a Python function."""

import asyncio
from base64 import b64encode
from uuid import uuid4

from agentrun_web.adapters.models.conversation import Conversation
from agentrun_web.adapters.models.spec import ModelSpec, model_failure
from agentrun_web.adapters.tools import python
from agentrun_web.adapters.tools.http import Credentials, Endpoint
from agentrun_web.language import codec
from agentrun_web.language.codec import JsonObject


async def reply_to(spec: ModelSpec, conversation: Conversation) -> JsonObject:
    task = _task(conversation)
    if spec.kind == "http_agent":
        endpoint = Endpoint(spec.url, credentials=Credentials(secret=spec.key))
        reply = await endpoint.send(task, uuid4().hex)
    else:
        function = await asyncio.to_thread(python.load, python.AGENTS, spec.model)
        # A copy, since a run's state is shared and must never change.
        reply = codec.check(await python.run_function(function, codec.decode(codec.encode(task))))
    if not isinstance(reply, dict) or "answer" not in reply:
        raise model_failure(f'{spec.who} must reply with an object that has an "answer".')
    usage = reply["usage"] if isinstance(reply.get("usage"), dict) else {}
    tokens = [usage.get(name) for name in ("input_tokens", "output_tokens")]
    tokens_in, tokens_out = (count if type(count) is int else 0 for count in tokens)
    cost = reply["cost_usd"] if type(reply.get("cost_usd")) in (int, float) else None
    bill = spec.bill(tokens_in, tokens_out, cost)
    return {"model": spec.name, "calls": [], "answer": reply["answer"]} | bill


def _task(conversation: Conversation) -> JsonObject:
    request = conversation.request
    return {
        "kind": request.kind,
        "label": request.place.label,
        "instructions": request.system,
        "input": request.input,
        "schema": request.schema,
        "tier": request.tier,
        "effort": request.effort,
        "thinking": request.thinking,
        "files": [
            {"name": file.name, "type": file.type, "base64": b64encode(file.content).decode()}
            for file in conversation.files
        ],
        "earlier": [
            {"answer": turn.reply.get("answer"), "feedback": turn.feedback}
            for turn in conversation.turns
        ],
    }
