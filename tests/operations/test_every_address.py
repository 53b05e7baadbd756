"""Every address and socket, found from the URL tables, as each role and as a stranger.

Everything is named in markup, so the same walk shows that markup stays text.
"""

import itertools
import json
import re
from contextlib import suppress

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from agentrun_web.live.consumers import router
from tests.connections.documents import agent, with_models
from tests.operations.addresses import TABLES, attempts
from tests.support.build import call, put, review
from tests.support.models import Chat, answers, says
from tests.support.routes import routes
from tests.support.server import eventually
from tests.support.settings import SettingsPages
from tests.support.stand_in import StandIn
from tests.support.visitor import Visitor

MARKUP = "\"'></script></textarea><x-evil>"
PAYLOAD = "payload-never-shown"
SECRET = "made-up-secret-0123456789"

OPEN_TO_STRANGERS = {"healthz", "readyz", "sign-in/", "api/v1/docs", "api/v1/openapi.json"}
FOR_ADMINS = re.compile(r"(settings|people)/|api/v1/(erasures|receivers/|tools$)|.*/erase/?$")
OWN_ACCOUNT = re.compile(r"account/|sign-")
# What changes by itself, or with any request.
UNWATCHED = re.compile(r"storage_|django_session|runs_\w+tally|runs_searchtext|\w+_notice")
MAY_CHANGE = {
    None: "$",
    "auditor": "audit_",
    "reviewer": "audit_|reviews_(review|note)|runs_(run|event|wakeup|file)$"
    "|evaluation_|triggers_message",
    "author": "(?!accounts_|connections_(?!dayspend)|reviews_queue|notifications_|runs_erasure"
    "|runs_retention|triggers_receiver)",
}
_numbers = itertools.count()


@pytest.fixture(scope="module")
def service():
    with StandIn(lambda request: {"said": MARKUP}) as service:
        yield service


@pytest.fixture(scope="module")
def server(start_module_server, service):
    def respond(request):
        return answers({"done": True, "said": MARKUP}) if request.body else says(MARKUP)

    with Chat() as model:
        model.respond = respond
        server = start_module_server(**model.environment)
        pages = SettingsPages(server)
        pages.connect("http", MARKUP, url=service.url, auth="bearer", secret=SECRET)
        server.api().add_tool("look", service.url, read_only=True, description=MARKUP)
        yield server


def new_scene(server, service):
    """Makes one of everything, and gives a value for each parameter of an address."""
    api, admin, number = server.api(), Visitor(server, "admin"), next(_numbers)
    asking = review(MARKUP, show=["note"]) | {"summary": MARKUP, "kind": MARKUP}
    steps = [call(f"{MARKUP} 1", "look", as_="a"), agent(f"{MARKUP} 2"), asking, put("b", 1)]
    slug = api.publish(with_models(*steps) | {"name": MARKUP})
    file = api.ok("POST", "/files", files={"file": (f"{MARKUP}.html", MARKUP.encode())})
    run = api.start(slug, {"note": MARKUP, MARKUP: PAYLOAD, "file": file})
    assert run["status"] == "waiting", run
    [asked] = api.open_reviews(run)
    api.ok("POST", f"/reviews/{asked['id']}/comments", {"text": MARKUP})
    api.ok("POST", f"/workflows/{slug}/webhooks", {"name": MARKUP})
    yearly = {"name": MARKUP, "cron": "0 0 29 2 *", "input": {"note": PAYLOAD}}
    api.ok("POST", f"/workflows/{slug}/schedules", yearly)
    api.ok("POST", "/receivers", {"name": f"{MARKUP}{number}", "url": service.url})
    rows = f"note\n{PAYLOAD}\n".encode()
    api.post(f"/workflows/{slug}/batches", files={"file": (f"{MARKUP}.csv", rows)})
    admin.submit("/people/invite/", roles="author", note=MARKUP)
    admin.submit("/settings/queues/new/", name=f"{MARKUP}{number}")
    admin.submit("/account/tokens/", name=MARKUP)
    wait_until_quiet(server)
    names = {"slug": slug, "run_id": run["id"], "review_id": asked["id"], "kind": "http"}
    names["digest"] = server.query("SELECT digest FROM runs_file")[0][0]
    names["user_id"] = server.query("SELECT id FROM accounts_user WHERE username = 'builder'")[0][0]
    wanted = re.findall(r"(\w+_id)>", " ".join(routes()))
    for table in TABLES:
        name = f"{table.partition('_')[2]}_id"
        if name not in names and name in wanted:
            names[name] = server.query(f"SELECT max(id) FROM {table}")[0][0] or 1
    return lambda name: names.get(name, 1)


def wait_until_quiet(server):
    moving = "SELECT 1 FROM runs_run WHERE status IN ('queued', 'running')"
    eventually(lambda: not server.query(moving))


def snapshot(server):
    wait_until_quiet(server)
    watched = (table for table in TABLES if not UNWATCHED.match(table))
    return {table: sorted(map(repr, server.query(f"SELECT * FROM {table}"))) for table in watched}


@pytest.fixture(scope="module")
def everything(server, service):
    return attempts(Visitor(server, "admin"), new_scene(server, service), service)


def walk(server, user, names, chosen):
    """Gives each attempt with its reply, having checked what holds for everyone."""
    visitor = Visitor(server, user)
    visitor.cookies.set("csrftoken", "x" * 32, domain="127.0.0.1")
    visitor.headers["X-CSRFToken"] = "x" * 32
    if user:
        visitor.headers["Authorization"] = f"Bearer {server.people[user]['token']}"
    replies = []
    for one in chosen:
        reply = visitor.request(one.method, one.path(names), follow_redirects=False, **one.body)
        replies.append((one, reply))
    pages = [
        (one, reply)
        for one, reply in replies
        if "text/html" in reply.headers.get("Content-Type", "") and reply.content
    ]
    assert not where(replies, lambda one, reply: reply.status_code >= 500)
    assert not where(replies, lambda one, reply: SECRET in reply.text)
    assert not where(pages, lambda one, reply: "<x-evil" in reply.text)
    assert not where(pages, lambda one, reply: not has_strict_policy(reply))
    return replies


def where(replies, is_wrong):
    return ", ".join(f"{one} {reply.status_code}" for one, reply in replies if is_wrong(one, reply))


def has_strict_policy(reply):
    policy = reply.headers.get("Content-Security-Policy", "")
    return re.match("default-src '(self|none)'", policy) and not re.search("unsafe|http", policy)


def is_barred(user, attempt):
    if user is None:
        return attempt.route not in OPEN_TO_STRANGERS
    return user != "auditor" and FOR_ADMINS.match(attempt.route)  # auditors read the settings


def is_refusal(reply):
    return reply.status_code >= 400 or reply.headers.get("Location", "").startswith("/sign-in/")


@pytest.mark.parametrize("user", MAY_CHANGE)
def test_each_role_reads_and_changes_only_what_it_may(server, service, everything, user):
    names = new_scene(server, service)
    before = snapshot(server)
    chosen = [one for one in everything if not user or not OWN_ACCOUNT.match(one.route)]
    replies = walk(server, user, names, chosen)
    let_in = where(replies, lambda one, reply: is_barred(user, one) and not is_refusal(reply))
    shown = where(replies, lambda one, reply: user in (None, "reviewer") and PAYLOAD in reply.text)
    after = snapshot(server)
    changed = {table for table in before if before[table] != after[table]}
    meddled = [table for table in changed if not re.match(MAY_CHANGE[user], table)]
    assert not (let_in or shown or meddled), f"{let_in=} {shown=} {meddled=}"
    deciders = "SELECT username FROM accounts_user u JOIN reviews_review ON decided_by_id = u.id"
    assert set(server.query(deciders)) <= {("reviewer",)}


def test_sockets_open_only_to_those_who_may_read_them(server, service):
    names = new_scene(server, service)
    patterns = [str(route.pattern) for route in router.routes if str(route.pattern)]
    paths = [
        "/" + re.sub(r"\(\?P<(\w+)>.*?\)", lambda found: names(found[1]), pattern).strip("^/?$")
        for pattern in patterns
    ]

    def first_frame(path, user, **options):
        with (
            suppress(InvalidStatus, ConnectionClosed),
            server.socket(path, user, **options) as line,
        ):
            return json.loads(line.recv(60))

    for path in paths:
        assert first_frame(path, "admin") and first_frame(path, "auditor"), path
        assert first_frame(path, None) is None, path
        cookie = {"Cookie": f"sessionid={server.people['admin']['session']}"}
        assert first_frame(path, None, headers=cookie, origin=service.url) is None, path
        assert PAYLOAD not in json.dumps(first_frame(path, "reviewer")), path
    assert PAYLOAD in json.dumps(first_frame(paths[0], "author"))


def test_the_same_requests_do_work_for_an_admin(server, service, everything):
    """Or the refusals above would show nothing."""
    names = new_scene(server, service)
    before = snapshot(server)
    chosen = [one for one in everything if not re.search("sign-|account/|channels/", one.route)]
    replies = walk(server, "admin", names, chosen)
    after = snapshot(server)
    changed = {table.partition("_")[0] for table in before if before[table] != after[table]}
    assert changed >= {"accounts", "connections", "reviews", "runs", "triggers", "workflows"}
    assert sum("&lt;x-evil&gt;" in reply.text for _, reply in replies) > 20
    assert sum(PAYLOAD in reply.text for _, reply in replies) > 5
    assert sum(not is_refusal(reply) for _, reply in replies) > 150
