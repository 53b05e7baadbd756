"""The run list, a run's page, and forgetting runs by filter or by age."""

import csv
import io
from datetime import timedelta

import pytest
from django.utils import timezone

from agentrun_web.accounts.users import add_user
from agentrun_web.actions import erasing
from agentrun_web.actions.publishing import create_workflow
from agentrun_web.actions.starting import Start, start_run
from agentrun_web.runs.models import Run
from tests.support.build import each, flow, put, review
from tests.support.server import eventually
from tests.support.settings import text_of
from tests.support.visitor import Visitor

TEXTS = ["我的发票在哪里", "Straße ÉTÉ", "=HYPERLINK(1)", "100% sure", "<img src=x>"]


@pytest.fixture(scope="module")
def slug(server):
    api = server.api()
    asked = review("ask") | {"when": {"predicate": "field_true", "path": "ask"}}
    slug = api.publish(flow(asked, put("echo", "echo of {text}"), output="echo"))
    for text in TEXTS:
        api.start(slug, {"text": text})
    api.start(slug, {"note": "no text"})
    reviewed = api.start(slug, {"text": "reviewed", "ask": True})
    server.api("reviewer").decide(api.open_reviews(reviewed)[0])
    api.finished(reviewed)
    eventually(lambda: "7 runs" in Visitor(server, "auditor").get(f"/workflows/{slug}/").text)
    return slug


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({"q": "发票"}, [TEXTS[0]]),
        ({"q": "票"}, [TEXTS[0]]),
        ({"q": "été STRASSE echo"}, [TEXTS[1]]),
        ({"q": "%"}, [TEXTS[3]]),
        ({"q": 'nothing" OR "echo'}, []),
        ({"status": "failed", "failed_step": "echo"}, [None]),
        ({"reviewer": "reviewer", "version": 1, "trigger": "api"}, ["reviewed"]),
        ({"until": "2020-01-01"}, []),
    ],
)
def test_filters_and_search_in_any_script(api, slug, query, found):
    runs = api.ok("GET", "/runs", params={"workflow": slug} | query)["items"]
    assert [run["input"].get("text") for run in runs] == found


def test_text_stays_text_in_the_list_and_its_spreadsheet(server, slug):
    auditor = Visitor(server, "auditor")
    assert "&lt;img src=x&gt;" in auditor.get(f"/runs/?workflow={slug}").text
    rows = list(
        csv.DictReader(
            io.StringIO(auditor.get(f"/runs/csv/?workflow={slug}").content.decode("utf-8-sig"))
        )
    )
    assert {"'=HYPERLINK(1)", TEXTS[0]} <= {row["About"] for row in rows}
    assert len(rows) == 7
    assert auditor.get("/runs/?since=yesterday").status_code == 422


def test_the_overview_counts_outcomes_and_failing_steps(server, slug):
    text = text_of(Visitor(server, "auditor").get(f"/workflows/{slug}/"))
    assert "Complete 6 · 86% Failed 1 · 14% Where runs fail echo 1" in text


def test_a_step_shows_its_input_and_output_for_any_item_and_as_of_any_moment(server, api):
    run = api.start(
        api.publish(flow(each("items", put("twice", "{item}{item}")))), {"items": list("abc")}
    )
    page, auditor = f"/runs/{run['id']}/?node=/root/steps/0/body", Visitor(server, "auditor")
    assert "of 3: item 2 › Input Item b Output bb" in text_of(auditor.get(f"{page}&visit=2"))
    assert "has not reached this step" in auditor.get(f"{page}&at=2").text


def test_a_report_is_sanitised_and_downloads_as_it_was_written(server, api):
    markdown = "# Title\n\n<script>x()</script> [a](javascript:x())"
    markdown += " ![b](https://example.com/b.png) **bold**"
    slug = api.publish(flow({"node": "report", "label": "r", "instructions": "Write."}))
    run = api.start(slug, fixtures={"gen": {"r": {"markdown": markdown}}})
    auditor = Visitor(server, "auditor")
    page = auditor.get(f"/runs/{run['id']}/case-file/").text
    assert "<strong>bold</strong>" in page
    assert not any(
        markup in page for markup in ("<script>x", 'href="javascript', '<img src="https')
    )
    seq = api.events(run, "agent.answered")[0]["seq"]
    assert auditor.get(f"/runs/{run['id']}/reports/{seq}/").text == markdown


def test_all_that_a_search_finds_is_erased_after_a_confirmed_count(server, api):
    slug, admin = api.publish(flow(put("a", 1))), Visitor(server, "admin")
    runs = [api.start(slug, {"who": who}) for who in ("forget-me", "forget-me", "keep-me")]
    assert "nothing was erased" in admin.submit("/runs/erase/?q=forget-me", count=1).text
    assert "Erased the data of 2 runs" in admin.submit("/runs/erase/?q=forget-me", count=2).text
    assert [api.settled(run)["input"] for run in runs] == [None, None, {"who": "keep-me"}]


def test_retention_erases_only_runs_that_ended_long_enough_ago(transactional_db):
    admin, long_ago = (
        add_user("admin", ["admin"], None, by="the tests"),
        timezone.now() - timedelta(days=40),
    )
    create_workflow("kept", flow(put("a", 1)), by=admin)
    old, recent, waiting = (
        start_run(Start("kept", {}, by=admin, trigger="api")).pk for _ in range(3)
    )
    Run.objects.update(created_at=long_ago, status="waiting")
    Run.objects.filter(pk=old).update(status="complete", finished_at=long_ago)
    Run.objects.filter(pk=recent).update(status="complete", finished_at=timezone.now())
    assert erasing.prune() == 0
    erasing.set_retention("kept", 30, by=admin)
    assert erasing.prune() == 1
    assert set(Run.objects.exclude(payload_key="").values_list("pk", flat=True)) == {
        recent,
        waiting,
    }
