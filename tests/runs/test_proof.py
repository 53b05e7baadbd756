"""Exporting a run, checking the export offline, and erasing the run."""

import copy
import json
import random

import pytest

from agentrun_web.language import codec
from agentrun_web.runs.verifying import Unproven, verify
from tests.support.build import call, flow, put, review
from tests.support.examples import upload
from tests.support.settings import text_of
from tests.support.visitor import Visitor, found_in

LARGE = "a long text é " * 500


@pytest.fixture(scope="module")
def exported(server):
    api = server.api()
    given = {"text": LARGE, "big": 10**30, "nul": "a\0b", "z": 1.0, "a": 1e-7}
    run = api.start(api.publish(flow(put("copy", "{text}"), review("ask"))), given)
    api.decide(api.open_reviews(run)[0], reason="Fine.")
    api.finished(run)
    return server.api("auditor").get(f"/runs/{run['id']}/export").content


def check(server, tmp_path, content, *options):
    (tmp_path / "run.json").write_bytes(content)
    done = server.cli("verify", str(tmp_path / "run.json"), "--json", *options)
    return done.returncode, json.loads(done.stdout)


def test_an_export_verifies_offline_under_the_installations_key_alone(server, tmp_path, exported):
    key = found_in(Visitor(server, "auditor").get("/audit/"), r"<code>([0-9a-f]{64})</code>")
    status, told = check(server, tmp_path, exported, "--key", key)
    assert (status, told["key"], told["status"]) == (0, key, "complete")
    assert check(server, tmp_path, exported, "--key", "0" * 64)[0] == 1
    assert exported.count(LARGE.encode()) == 1
    assert verify(json.dumps(json.loads(exported), indent=3).encode()).key == key


def _alter(events):
    events[2]["detail"]["status"] = "failed"


def _swap(events):
    events[2], events[3] = events[3], events[2]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (_alter, "was altered"),
        (lambda events: events.pop(2), "is missing"),
        (_swap, "is out of order"),
    ],
)
def test_the_first_bad_record_is_named(server, tmp_path, exported, change, words):
    export = json.loads(exported)
    change(export["events"])
    status, told = check(server, tmp_path, codec.encode(export))
    assert (status, told["record"], told["error"]) == (1, 3, f"Record 3 {words}.")


def _places(value):
    for key in (
        list(value)
        if isinstance(value, dict)
        else range(len(value))
        if isinstance(value, list)
        else ()
    ):
        yield value, key
        yield from _places(value[key])


def test_no_value_in_an_export_can_be_changed_or_removed_unnoticed(exported):
    whole, chance = json.loads(exported), random.Random(1)
    for index in range(len(list(_places(whole)))):
        export = copy.deepcopy(whole)
        holder, key = list(_places(export))[index]
        if chance.random() < 0.3:
            del holder[key]
        else:
            holder[key] = chance.choice(
                [one for one in ("changed", 7, None, [0]) if one != holder[key]]
            )
        with pytest.raises(Unproven):
            verify(codec.encode(export))


def test_erasure_leaves_a_chain_that_verifies_and_nothing_of_the_data(start_server, tmp_path, bank):
    server = start_server()
    api, name = server.api(), "Zq-made-up-name"
    step = review("ask", editable=["name"]) | {"summary": "About {name}"}
    slug = api.publish(flow(call("mail", bank.connect(api, "mail"), {"to": "{name}"}), step))
    run = api.start(
        slug, {"name": name, "long": name * 500, "file": upload(api, f"{name}.txt", name.encode())}
    )
    assert api.post(f"/runs/{run['id']}/erase").status_code == 409
    (case,) = api.open_reviews(run)
    api.ok("POST", f"/reviews/{case['id']}/comments", {"text": name})
    api.decide(case, edits={"name": f"{name}!"}, reason=name)
    api.finished(run)
    assert server.api("auditor").post(f"/runs/{run['id']}/erase").status_code == 403
    assert api.ok("POST", f"/runs/{run['id']}/erase") == {"erased": 1}

    assert api.all(f"/runs?q={name}") == []
    status, told = check(server, tmp_path, api.get(f"/runs/{run['id']}/export").content)
    assert (status, told["erasure"]["by"]) == (0, "admin")
    admin = Visitor(server, "admin")
    for page in ("", "?node=/root/steps/0", "?tab=durations", "case-file/"):
        assert "erased by admin" in text_of(admin.get(f"/runs/{run['id']}/{page}"))
    assert "erased" in admin.get(f"/inbox/{case['id']}/").text
    assert "Run's data erased" in text_of(admin.get("/audit/?topic=erasures"))
    assert not any(server.holds(form.encode()) for form in (name, name.lower()))
