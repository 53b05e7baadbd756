"""The steps that calculate or wait. Each returns what it writes."""

from agentrun_web.interpreter.requests import CodeRequest, Place, WaitRequest
from agentrun_web.interpreter.scope import Scope, fitting
from agentrun_web.language import codec
from agentrun_web.language import nodes as n
from agentrun_web.language.codec import Json, JsonError, JsonObject
from agentrun_web.language.failures import Failure, state_error
from agentrun_web.language.operations import plain
from agentrun_web.language.values import as_text

_LARGEST_MB = 32


async def run_set(scope: Scope, place: Place, node: n.Set, state: JsonObject) -> JsonObject:
    return {node.as_: _storable(scope.fill(node.value, state), node.as_)}


async def run_compute(scope: Scope, place: Place, node: n.Compute, state: JsonObject) -> JsonObject:
    compiled = scope.program.compiled(node)
    given = await scope.circumstances(place, compiled.reads_clock)
    return {node.as_: _storable(plain(compiled.calculate(state, given)), node.as_)}


def _storable(value: Json, key: str) -> Json:
    """A loop could wrap a value in itself, or double it, until nothing can store it."""
    try:
        codec.check(value)
    except JsonError as error:
        raise state_error("value_too_deep", key, f'"{key}" is {error.cause}.') from None
    if len(codec.encode(value)) > _LARGEST_MB * 2**20:
        raise state_error("value_too_large", key, f'"{key}" is larger than {_LARGEST_MB} MB.')
    return value


async def run_code(scope: Scope, place: Place, node: n.Code, state: JsonObject) -> JsonObject:
    request = CodeRequest(place=place, source=node.code, state=state, sop=scope.host.sop)
    try:
        result = await scope.host.run_code(request)
    except Failure as failure:
        if failure.code == "code_transform_failed":
            advice = "check its state paths, synchronous function body and supported globals"
            failure.message = f'code node "{node.label}" failed: {failure.message}; {advice}'
        raise
    patch = (
        result if isinstance(result, dict) and not node.as_ else {node.as_ or node.label: result}
    )
    if "$host" in patch:
        raise state_error("reserved_state_key", "$host", 'Code cannot write "$host".')
    return patch


async def run_wait(scope: Scope, place: Place, node: n.Wait, state: JsonObject) -> JsonObject:
    if node.key is None:
        await scope.host.sleep(place, node.timeout_s)
        return {node.as_: {"received": False, "value": None}}
    out = scope.program.validator(node.out) if node.out else None
    request = WaitRequest(
        place=place,
        key=as_text(scope.fill(node.key, state)),
        timeout_s=node.timeout_s,
        schema=out.schema if out else None,
    )
    signal = await scope.host.wait_for_signal(request)
    if signal and out:
        fitting(out, signal.value, "The signal")
    return {node.as_: {"received": signal is not None, "value": signal.value if signal else None}}


async def run_artifact(
    scope: Scope, place: Place, node: n.FileArtifact, state: JsonObject
) -> JsonObject:
    return {
        "artifact": {"path": node.path, "filename": node.path.rpartition("/")[2], "type": node.type}
    }
