"""OpenTelemetry traces, if a collector is named. All the stretches of a run share one trace."""

import os
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from django.core.exceptions import ImproperlyConfigured

from agentrun_web.telemetry.logs import current_run

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

_COLLECTOR = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
_NO_SPAN = nullcontext()
_tracer: "Tracer | None" = None


def start_exporting() -> None:
    global _tracer
    if not any(map(os.environ.get, _COLLECTOR)):
        return
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
        from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
    except ImportError:
        raise ImproperlyConfigured(
            f'Traces need the extra "traces": pip install ".[traces]". Or unset {_COLLECTOR[0]}.'
        ) from None

    class TracePerRun(RandomIdGenerator):
        def generate_trace_id(self) -> int:
            return int(current_run.get(), 16)

    name = os.environ.get("OTEL_SERVICE_NAME", "agentrun")
    # Not made the global provider, to which libraries would add spans that hold prompts.
    provider = TracerProvider(
        resource=Resource.create({"service.name": name}), id_generator=TracePerRun()
    )
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    _tracer = provider.get_tracer("agentrun")


def span(name: str, **facts: str) -> AbstractContextManager[object]:
    if _tracer is None:
        return _NO_SPAN
    facts["run"] = current_run.get()
    return _tracer.start_as_current_span(
        name,
        attributes={f"agentrun.{fact}": value for fact, value in facts.items()},
        record_exception=False,
        set_status_on_exception=False,
    )
