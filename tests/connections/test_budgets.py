import pytest

from tests.connections.documents import agent, judge, with_models
from tests.support.build import each
from tests.support.models import Chat, Judge, answers
from tests.support.server import eventually
from tests.support.settings import SettingsPages, text_of


@pytest.fixture(scope="module")
def jev():
    with Judge() as jev:
        yield jev


@pytest.fixture(scope="module")
def server(start_module_server, jev):
    return start_module_server(**jev.environment)


def limited(server, document, **limits):
    slug = server.api().publish(document)
    SettingsPages(server).set_budget(slug, **limits)
    return slug


def test_a_wide_map_stops_at_its_budget_with_one_review(server, jev):
    jev.requests.clear()
    checks = each("items", judge(about="{item}"), maxConcurrency=8)
    slug = limited(server, with_models(checks), run_calls=5)
    run = server.api().start(slug, {"items": list(range(12))})
    (review,) = server.api().open_reviews(run)
    assert (review["kind"], len(jev.requests)) == ("budget", 5)
    server.crash_and_restart()
    api = server.api()
    api.decide(review, edits={"more_calls": 2})
    assert api.settled(run)["status"] == "waiting"
    (review,) = api.open_reviews(run)
    assert len(jev.requests) == 7
    api.decide(review)
    assert len(api.finished(run)["output"]["results"]) == len(jev.requests) == 12
    spent = api.events(run, "run.finished")[0]["detail"]["spent"]
    assert (spent["calls"], spent["input_tokens"]) == (12, 1200)


def test_money_is_counted_per_step_and_a_person_can_stop_the_run(server, api):
    with Chat() as chat:
        chat.respond = lambda request: answers({"done": True})
        pages = SettingsPages(server)
        pages.connect_chat("priced", chat.url, input_price=1000, output_price=5000)
        slug = limited(server, with_models(agent("a"), agent("b"), agent("c")), run_usd=2)
        run = api.start(slug)
        (review,) = api.open_reviews(run)
        api.decide(review, "reject", reason="Too dear.")
        assert api.finished(run)["status"] == "rejected"
        assert len(chat.requests) == 2
    steps = api.events(run, "agent.answered")
    assert [step["detail"]["spent"]["cost_usd"] for step in steps] == [1.5, 1.5]
    assert "$3.00" in text_of(pages.get("budgets/"))


def test_all_runs_share_the_days_budget_and_its_one_review(server, jev):
    jev.requests.clear()
    slug = limited(server, with_models(judge()), day_calls=2)
    api = server.api()
    runs = [api.start(slug, wait=0) for _ in range(6)]
    waiting = [run for run in runs if api.settled(run)["status"] == "waiting"]
    assert (len(waiting), len(jev.requests)) == (4, 2)
    server.crash_and_restart()
    api = server.api()

    def only_review():
        (review,) = eventually(lambda: [one for run in runs for one in api.open_reviews(run)])
        return review

    api.decide(only_review(), "reject", reason="Not this run.")
    api.decide(only_review(), edits={"more_calls": 3})
    statuses = sorted(api.finished(run)["status"] for run in runs)
    assert statuses == ["complete"] * 5 + ["rejected"]
    assert len(jev.requests) == 5
    assert api.start(slug)["status"] == "waiting"
