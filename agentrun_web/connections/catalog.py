"""All connections, held in memory and ready to call. Any change drops the whole of it."""

import threading
from dataclasses import dataclass
from functools import partial
from typing import cast

from django.conf import settings as django_settings

from agentrun_web.adapters import environment
from agentrun_web.adapters.limits import Limiter
from agentrun_web.adapters.models.bound import BoundModel
from agentrun_web.adapters.models.spec import ModelKind, ModelSpec
from agentrun_web.adapters.redaction import Redactor
from agentrun_web.adapters.tools.bound import BoundTool, Safety
from agentrun_web.connections.models import Connection, Setting, Tool, Use
from agentrun_web.connections.secrets import unseal
from agentrun_web.connections.senders import lost_secret, sender
from agentrun_web.connections.sharing import SharedLimiter, pause_setting, remember_pause
from agentrun_web.language.codec import Json
from agentrun_web.storage import hub
from agentrun_web.storage.ids import new_id
from agentrun_web.storage.pool import on_pool

Grant = frozenset[int] | None
"""The ids of the workflows that may use something. None is all of them."""


@dataclass(slots=True)
class ListedModel:
    model: BoundModel
    uses: list[str]
    grant: Grant
    connection_id: int | None = None
    """None for a model that the environment names."""

    @property
    def key(self) -> str:
        return str(self.connection_id or self.uses[0])


@dataclass(slots=True)
class Catalog:
    generation: int
    tools: dict[str, tuple[BoundTool, Grant]]
    models: list[ListedModel]
    """In order of preference: limited to some workflows, then general, then the environment's."""
    settings: dict[str, Json]
    redactor: Redactor


_CHANGED = "connections"
_REVISION = "catalog"

_generation = 0
_catalog: Catalog | None = None
_loading = threading.Lock()
_limiters: dict[str, Limiter] = {}


def allows(grant: Grant, workflow_id: int | None) -> bool:
    return grant is None or workflow_id in grant


def changed() -> None:
    """Call it inside the write that changes anything here."""
    Setting(name=_REVISION, value=new_id()).save()
    hub.announce(_CHANGED)


def _forget() -> None:
    global _generation
    _generation += 1


hub.subscribe_for_good(_CHANGED, _forget)


async def current() -> Catalog:
    if _catalog and _catalog.generation == _generation:
        return _catalog
    return await on_pool(load)


def load() -> Catalog:
    global _catalog
    if django_settings.ON_POSTGRES and (known := _catalog):
        # A request may overtake the announcement of a change that another process has answered.
        revision = Setting.objects.filter(name=_REVISION).values_list("value", flat=True).first()
        if revision != known.settings.get(_REVISION):
            _forget()
    with _loading:
        while not _catalog or _catalog.generation != _generation:
            _catalog = _read(_generation)
        return _catalog


def _read(generation: int) -> Catalog:
    settings = dict(Setting.objects.values_list("name", "value"))  # first, for the revision
    connections = {one.pk: one for one in Connection.objects.order_by("-is_limited", "pk")}
    secrets = {pk: unseal(connection) for pk, connection in connections.items()}
    known = [secret for secret in secrets.values() if secret]
    passwords = [
        secret.partition(":")[2]
        for pk, secret in secrets.items()
        if secret and connections[pk].config.get("auth") == "basic"
    ]
    redactor = Redactor([*known, *passwords, *environment.environment_secrets()])
    limiters = {
        pk: _limiter(str(pk), one.at_once, one.per_minute, settings)
        for pk, one in connections.items()
    }
    tools = {}
    for tool in Tool.objects.filter(connection__in=connections).order_by("name"):
        tool.connection = connection = connections[tool.connection_id]
        bound = _bind_tool(tool, secrets[connection.pk], limiters[connection.pk], redactor)
        tools[tool.name] = bound, _grant(tool, connection)
    models = [
        ListedModel(
            _bind_model(one, secrets[pk], limiters[pk], redactor),
            one.config["uses"],
            _grant(one),
            pk,
        )
        for pk, one in connections.items()
        if one.is_model
    ]
    for use, spec in (
        (Use.JUDGE, environment.judge_spec()),
        (Use.DEFAULT, environment.agent_spec()),
    ):
        if spec:
            limiter = _limiter(use, environment.MODEL_CALLS_AT_ONCE, None, settings)
            models.append(ListedModel(BoundModel(spec, limiter, redactor), [use], None))
    return Catalog(generation, tools, models, settings, redactor)


def _grant(*limits: Tool | Connection) -> Grant:
    chosen = [frozenset(one.only_for) for one in limits if one.is_limited]
    return frozenset.intersection(*chosen) if chosen else None


def _bind_tool(tool: Tool, secret: str | None, limiter: Limiter, redactor: Redactor) -> BoundTool:
    return BoundTool(
        name=tool.name,
        description=tool.description,
        revision=tool.revision,
        safety=cast(Safety, tool.safety),
        needs_approval=tool.needs_approval,
        approval_queue=tool.approval_queue or None,
        args_schema=tool.args_schema,
        result_schema=tool.result_schema,
        send=sender(tool, secret),
        limiter=limiter,
        redactor=redactor,
    )


def _bind_model(
    connection: Connection, secret: str | None, limiter: Limiter, redactor: Redactor
) -> BoundModel:
    config = connection.config
    spec = ModelSpec(
        name=connection.name,
        kind=cast(ModelKind, connection.kind),
        model=config.get("model", ""),
        url=connection.url,
        key=secret or "",
        max_tokens=config.get("max_tokens"),
        input_price=config.get("input_price"),
        output_price=config.get("output_price"),
    )
    return BoundModel(spec, limiter, redactor, lost_secret(connection) if secret is None else None)


def _limiter(name: str, at_once: int, per_minute: int | None, settings: dict[str, Json]) -> Limiter:
    """Limiters outlive the catalog, since calls are waiting in them."""
    if name not in _limiters:
        kind = partial(SharedLimiter, name) if django_settings.ON_POSTGRES else Limiter
        _limiters[name] = kind(at_once, per_minute, partial(remember_pause, name))
        _limiters[name].paused_until = settings.get(pause_setting(name), 0.0)
    limiter = _limiters[name]
    limiter.at_once, limiter.per_minute = at_once, per_minute
    return limiter
