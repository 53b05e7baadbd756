import json

import httpx2
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import postgres
from tests.support.bank import Bank
from tests.support.build import call, flow, review
from tests.support.server import eventually
from tests.support.stand_in import Reply, StandIn

PRIVATE = "a customer's private words"


@pytest.fixture(scope="module")
def collector():
    with StandIn(lambda request: Reply(b"")) as collector:
        yield collector


@pytest.fixture(scope="module")
def server(start_module_server, collector):
    return start_module_server(
        AGENTRUN_LOG_FORMAT="json",
        AGENTRUN_LOG_LEVEL="debug",
        AGENTRUN_TAKEOVER_SECONDS="",
        OTEL_EXPORTER_OTLP_ENDPOINT=collector.url,
        OTEL_BSP_SCHEDULE_DELAY="100",
    )


@pytest.fixture(scope="module")
def run(server):
    """One that has finished after a review. Another of the same workflow still waits."""
    api = server.api()
    with Bank() as bank:
        pay = call("Pay them", bank.connect(api, "pay"), {"note": "{note}"})
        slug = api.publish(flow(review("ask"), pay), "watched")
        run, _ = (api.start(slug, {"note": PRIVATE}) for _ in range(2))
        api.decide(*api.open_reviews(run))
        return api.finished(run)


def get(server, path, user=None, **headers):
    if user:
        headers["Authorization"] = f"Bearer {server.people[user]['token']}"
    return httpx2.get(server.url + path, headers=headers, trust_env=False, timeout=60)


def test_probes_need_no_token_and_no_known_host_name(server):
    assert get(server, "/healthz", Host="probe.invalid").json() == {"status": "ok"}
    assert get(server, "/readyz", Host="probe.invalid").json() == {"status": "ok", "workers": 1}
    assert get(server, "/", Host="probe.invalid").status_code == 400


def test_metrics_count_runs_and_reviews(server, run):
    def read():
        families = text_string_to_metric_families(get(server, "/metrics", "auditor").text)
        samples = [sample for family in families for sample in family.samples]
        return {(one.name, *sorted(one.labels.values())): one.value for one in samples}

    eventually(lambda: read().get(("agentrun_runs_finished_total", "complete", "watched")) == 1)
    figures = read()
    assert (
        figures["agentrun_runs", "waiting"] == figures["agentrun_reviews_open", "escalation"] == 1
    )
    assert (figures["agentrun_runs", "queued"], figures[("agentrun_workers",)]) == (0, 1)
    assert [get(server, "/metrics", user).status_code for user in (None, "author")] == [401, 403]


def test_log_lines_are_json_and_name_the_run(server, run):
    def about_the_run():
        lines = [json.loads(line) for line in server.output.splitlines() if line.startswith("{")]
        return [line["message"] for line in lines if line.get("run") == run["id"]]

    eventually(lambda: "The run has ended: complete" in about_the_run())
    assert about_the_run().count("A run of watched is taken up") == 2
    assert PRIVATE not in server.output


def test_a_runs_stretches_and_calls_make_one_trace(run, collector):
    def spans():
        exports = [ExportTraceServiceRequest.FromString(one.body) for one in collector.requests]
        scopes = [one for sent in exports for by in sent.resource_spans for one in by.scope_spans]
        every = [span for scope in scopes for span in scope.spans]
        return [span for span in every if span.trace_id.hex().endswith(run["id"])]

    eventually(lambda: len(spans()) == 3)
    first, paying, second = spans()
    assert [first.name, paying.name, second.name] == ["watched", "tool pay", "watched"]
    assert paying.parent_span_id == second.span_id
    assert not any(PRIVATE.encode() in request.body for request in collector.requests)


@pytest.mark.postgres_only
def test_without_its_database_a_server_is_alive_but_not_ready(server, run):
    cluster, _, name = server.database_url.rpartition("/")
    ours = f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"
    postgres.query(f"{cluster}/postgres", f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    try:
        postgres.query(f"{cluster}/postgres", ours)
        assert [get(server, path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
        assert server.api().get("/runs").status_code == 503
    finally:
        postgres.query(f"{cluster}/postgres", f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert server.api().start("watched", {"note": ""})["status"] == "waiting"
    assert get(server, "/readyz").status_code == 200
