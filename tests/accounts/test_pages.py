"""Accounts, through the pages of a real server."""

import itertools
import re

import httpx2
import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.seed import PASSWORD
from tests.support.server import Server
from tests.support.visitor import Visitor, found_in

_names = (f"person{n}" for n in itertools.count())
NEW = {"password": "plums under glass", "again": "plums under glass"}


@pytest.fixture
def admin(server):
    return Visitor(server, "admin")


@pytest.fixture
def person(server, admin):
    """A reviewer who has just accepted an invitation."""
    link = found_in(admin.submit("/people/invite/", roles="reviewer"), r"/join/[\w-]+/")
    visitor = Visitor(server)
    visitor.name = next(_names)
    visitor.submit(link, name=visitor.name, password=PASSWORD, again=PASSWORD)
    visitor.page = found_in(admin.get(f"/people/?q={visitor.name}"), r"/people/\d+/")
    return visitor


def new_token(person):
    return found_in(person.submit("/account/tokens/", name="script", days=7), r"agr_[\w-]{40,}")


def works(server, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx2.get(f"{server.url}/api/v1/reviews", headers=headers, trust_env=False).is_success


def assert_hangs_up(socket):
    with pytest.raises(ConnectionClosed):
        socket.recv(timeout=30)


def test_only_the_latest_printed_link_makes_the_first_admin(tmp_path):
    server = Server(tmp_path / "data").start()
    try:
        old = re.search(r"/join/\S+", server.output)[0]
        server.crash_and_restart()
        link = re.search(r"/join/\S+", server.output)[0]
        first = Visitor(server)
        assert first.get(old).status_code == 404
        assert first.submit(link, name="first", **NEW).url.path == "/"
        assert first.get("/people/invite/").status_code == 200
        assert Visitor(server).submit(link, name="second", **NEW).status_code == 404
        server.crash_and_restart()
        assert "/join/" not in server.output
    finally:
        server.kill()


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"password": "short", "again": "short"}, "at least 12 characters"),
        ({"password": "qwerty123456", "again": "qwerty123456"}, "too common"),
        ({"again": "something else entirely"}, "passwords differ"),
        ({"name": "ADMIN"}, "has this name already"),
        ({"name": "the command line"}, "only letters, numbers"),
    ],
)
def test_a_refused_form_says_why_and_keeps_the_link(server, admin, fields, complaint):
    link = found_in(admin.submit("/people/invite/", roles="author"), r"/join/[\w-]+/")
    visitor = Visitor(server)
    assert complaint in visitor.submit(link, **{"name": "someone", **NEW} | fields).text
    assert not visitor.is_signed_in
    assert visitor.get(link).status_code == 200


def test_a_withdrawn_invitation_stops_working(server, admin):
    link = found_in(admin.submit("/people/invite/", roles="author"), r"/join/[\w-]+/")
    admin.submit(found_in(admin.get("/people/"), r"/people/invitations/\d+/withdraw/"))
    assert Visitor(server).get(link).status_code == 404


def test_signing_in_leads_back_to_our_own_pages_only(server):
    def after(destination):
        visitor = Visitor(server)
        visitor.follow_redirects = False
        reply = visitor.submit("/sign-in/", login="Author", password=PASSWORD, next=destination)
        return reply.headers["Location"]

    assert after("/runs/") == "/runs/"
    assert after("https://example.com/") == "/"


def test_signing_out_needs_a_form(person):
    person.get("/sign-out/")
    assert person.is_signed_in
    person.submit("/sign-out/")
    assert not person.is_signed_in


def test_guessing_is_throttled_until_an_admin_gives_a_link(server, admin, person):
    guesser = Visitor(server)
    for _ in range(5):
        assert "do not match" in guesser.sign_in(person.name, "a wrong guess").text
    assert "Too many failed attempts" in guesser.sign_in(person.name.upper(), PASSWORD).text
    assert not guesser.is_signed_in

    link = found_in(admin.submit(f"{person.page}password-link/"), r"/new-password/[\w-]+/")
    assert Visitor(server).submit(link, **NEW).url.path == "/"
    assert Visitor(server).get(link).status_code == 404
    assert not person.is_signed_in
    guesser.sign_in(person.name, NEW["password"])
    assert guesser.is_signed_in


def test_a_new_password_needs_the_old_one_and_ends_other_sessions(server, person):
    elsewhere = Visitor(server)
    elsewhere.sign_in(person.name, PASSWORD)
    assert "not your current" in person.submit("/account/password/", current="no", **NEW).text
    assert elsewhere.is_signed_in
    person.submit("/account/password/", current=PASSWORD, **NEW)
    assert person.is_signed_in
    assert not elsewhere.is_signed_in


def test_a_token_is_shown_once_and_revoking_it_closes_its_socket(server, person):
    token = new_token(person)
    assert works(server, token)
    account = person.get("/account/")
    assert token not in account.text
    with server.socket("/ws/inbox", None, headers={"Authorization": f"Bearer {token}"}) as socket:
        socket.recv(timeout=30)
        person.submit(found_in(account, r"/account/tokens/\d+/revoke/"))
        assert not works(server, token)
        assert_hangs_up(socket)


def test_deactivation_ends_sessions_tokens_and_sockets_for_good(server, admin, person):
    token, session = new_token(person), person.cookies["sessionid"]
    with server.socket("/ws/inbox", None, headers={"Cookie": f"sessionid={session}"}) as socket:
        socket.recv(timeout=30)
        admin.submit(f"{person.page}deactivate/")
        assert_hangs_up(socket)
    assert not works(server, token)
    assert "deactivated" in Visitor(server).sign_in(person.name, PASSWORD).text

    admin.submit(f"{person.page}reactivate/")
    assert not person.is_signed_in
    assert not works(server, token)
    person.sign_in(person.name, PASSWORD)
    assert person.is_signed_in


def test_roles_apply_to_a_session_at_once(admin, person):
    assert person.get("/people/").status_code == 403
    admin.submit(person.page, roles=["auditor"])
    assert person.get("/people/").status_code == 200
    assert person.submit(person.page, roles=["admin"]).status_code == 403


def test_the_command_line_rescues_a_forgotten_password(server, person):
    printed = server.cli("user", "password-link", person.name).stdout.split()[-1]
    visitor = Visitor(server)
    visitor.submit(printed, **NEW)
    assert person.name in visitor.get("/account/").text
    assert visitor.is_signed_in
