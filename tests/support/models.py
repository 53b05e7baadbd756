"""Stand-ins for a System One judge and an OpenAI-compatible chat server."""

import itertools
import json

from tests.support.stand_in import StandIn

_call_ids = itertools.count(1)


class Judge(StandIn):
    """Says yes, or the first option, at 0.9. Script others with `judge.will(verdict(...))`."""

    def respond(self, request):
        return verdict()

    @property
    def environment(self):
        return {"TYPESAFE_BASE_URL": self.url, "TYPESAFE_API_KEY": "made-up-judge-key"}


def verdict(confidence=0.9, **values):
    """By question id: a boolean, an option or a level, or else a whole raw answer."""

    def reply(request):
        answers = {
            name: _raw_answer(question, values.get(name), confidence)
            for name, question in request.json["questions"].items()
        }
        usage = {"input_tokens": 100, "output_tokens": 5}
        return {"model": request.json["model"], "answers": answers, "usage": usage}

    return reply


def _raw_answer(question, value, confidence):
    if isinstance(value, dict):
        return value
    if question["type"] == "noul":
        return {"type": "noul", "noul": 0.5 + (-confidence if value is False else confidence) / 2}
    answer = {"type": question["type"], "confidence": confidence}
    if question["type"] == "choice":
        value = value or next(iter(question["criteria"]))
        chances = {option: float(option == value) for option in question["criteria"]}
        return answer | {"choice": value, "probabilities": chances}
    legend = {str(level): text for level, text in enumerate(question["criteria"])}
    chances = {level: float(level == str(value or 0)) for level in legend}
    return answer | {"score": value or 0, "legend": legend, "probabilities": chances}


class Chat(StandIn):
    """Script it with `chat.will(calls(("search_help", {"query": "x"})), answers({...}))`."""

    def respond(self, request):
        return says("I have nothing to say.")

    @property
    def environment(self):
        return {
            "AGENTRUN_MODEL": "openai-chat:stand-in",
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "made-up-chat-key",
        }

    def told(self, turn=-1):
        """What the model was told of its tool calls by that turn."""
        messages = self.requests[turn].json["messages"]
        return [message["content"] for message in messages if message["role"] == "tool"]

    def offered(self, turn=-1):
        return [tool["function"]["name"] for tool in self.requests[turn].json.get("tools", [])]


def says(text, finish_reason="stop", **fields):
    message = {"role": "assistant", "content": text, **fields}
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": 1_700_000_000,
        "model": "stand-in",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100},
    }


def calls(*proposals):
    tool_calls = [
        {
            "id": f"call_{next(_call_ids)}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        for name, arguments in proposals
    ]
    return says(None, "tool_calls", tool_calls=tool_calls)


def answers(value):
    def reply(request):
        has_tools = request.json.get("tools")
        return calls(("final_result", value)) if has_tools else says(json.dumps(value))

    return reply
