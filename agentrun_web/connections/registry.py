"""What a run may call. Ask before each send, so that grants and secrets are current."""

from dataclasses import replace
from difflib import get_close_matches

from agentrun_web.adapters.clients import close_clients
from agentrun_web.adapters.models.agent_loop import BoundAgent
from agentrun_web.adapters.models.bound import BoundModel
from agentrun_web.adapters.models.conversation import ToolOffer
from agentrun_web.adapters.tools.bound import BoundTool
from agentrun_web.connections import catalog
from agentrun_web.connections.catalog import Catalog, allows
from agentrun_web.connections.defaults import install_defaults
from agentrun_web.connections.models import Use
from agentrun_web.connections.procedures import PROCEDURES
from agentrun_web.interpreter.requests import JudgeRequest, NodeRequest
from agentrun_web.language.failures import Failure
from agentrun_web.language.validation import ToolSignature

__all__ = [
    "BoundAgent",
    "BoundModel",
    "BoundTool",
    "agent_for",
    "close",
    "install_defaults",
    "judge_for",
    "sop_text",
    "tool_for",
    "tool_signatures",
]


async def tool_for(name: str, workflow_id: int) -> BoundTool:
    known = await catalog.current()
    if name not in known.tools:
        similar = get_close_matches(name, [tool.name for tool in _granted(known, workflow_id)], 1)
        hint = f'Did you mean "{similar[0]}"?' if similar else "An admin can add it in Settings."
        message = f'There is no tool named "{name}". {hint}'
    elif allows(known.tools[name][1], workflow_id):
        return known.tools[name][0]
    else:
        message = f'This workflow may not use the tool "{name}". An admin can allow it in Settings.'
    raise Failure("effect_not_granted", message, item_failure=True)


async def judge_for(request: JudgeRequest, workflow_id: int) -> BoundModel | None:
    """The judge that the step names as its `provider`, or else the workflow's usual one."""
    known = await catalog.current()
    for listed in known.models:
        if listed.model.spec.name == request.provider and Use.JUDGE in listed.uses:
            return listed.model if allows(listed.grant, workflow_id) else _withheld(listed.model)
    return _model_for(known, Use.JUDGE, workflow_id)


async def agent_for(request: NodeRequest, workflow_id: int) -> BoundAgent | None:
    def choose(known: Catalog) -> BoundModel | None:
        of_tier = _model_for(known, request.tier or Use.DEFAULT, workflow_id)
        return of_tier or _model_for(known, Use.DEFAULT, workflow_id)

    if (first := choose(await catalog.current())) is None:
        return None

    async def equip() -> tuple[BoundModel, list[ToolOffer]]:
        known = await catalog.current()
        offers = [
            ToolOffer(tool.name, tool.description, tool.args_schema)
            for tool in _granted(known, workflow_id)
            # A tool that acts is never offered by default: the step must name it.
            if (tool.safety == "read_only" if request.tools is None else tool.name in request.tools)
        ]
        return choose(known) or _withheld(first), offers

    return BoundAgent(equip)


def tool_signatures(workflow_id: int | None) -> dict[str, ToolSignature]:
    """The tools that this workflow may use; for None, those that a new workflow may."""
    return {
        tool.name: ToolSignature(
            tool.name, tool.args_schema, tool.result_schema, tool.safety == "read_only"
        )
        for tool in _granted(catalog.load(), workflow_id)
    }


async def sop_text() -> str:
    return str((await catalog.current()).settings.get(PROCEDURES, ""))


async def close() -> None:
    await close_clients()


def _granted(known: Catalog, workflow_id: int | None) -> list[BoundTool]:
    return [tool for tool, grant in known.tools.values() if allows(grant, workflow_id)]


def _model_for(known: Catalog, use: str, workflow_id: int) -> BoundModel | None:
    usable = (one for one in known.models if use in one.uses and allows(one.grant, workflow_id))
    return next((listed.model for listed in usable), None)


def _withheld(model: BoundModel) -> BoundModel:
    return replace(model, refusal=f'This workflow may not use the model "{model.spec.name}".')
