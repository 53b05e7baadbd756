"""Against a real OpenID Connect provider on a local port."""

import pytest
from oidc_provider_mock import run_server_in_thread

from tests.support.visitor import Visitor, found_in


def settings_for(provider):
    return {
        "AGENTRUN_OIDC_ISSUER": f"http://localhost:{provider.server_port}",
        "AGENTRUN_OIDC_CLIENT_ID": "agentrun",
        "AGENTRUN_OIDC_CLIENT_SECRET": "made-up secret",
        "AGENTRUN_OIDC_NAME": "Company login",
    }


@pytest.fixture(scope="module")
def provider():
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread() as provider:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        yield provider


@pytest.fixture(scope="module")
def server(start_module_server, provider):
    return start_module_server(**settings_for(provider))


def answer(visitor, providers_page, subject):
    assert providers_page.url.path == "/oauth2/authorize", providers_page.text
    return visitor.post(providers_page.url, data={"sub": subject})


def sign_in(visitor, subject, **fields):
    return answer(visitor, visitor.submit("/sign-in/provider/", **fields), subject)


def connect(visitor, subject):
    return answer(visitor, visitor.submit("/account/identity/connect/"), subject)


def invitation(server):
    page = Visitor(server, "admin").submit("/people/invite/", roles="reviewer")
    return found_in(page, r"/join/[\w-]+/")


def join(server, link, name):
    visitor = Visitor(server)
    return visitor, answer(visitor, visitor.submit(link, name=name, with_provider=""), name)


def test_an_invited_person_joins_and_returns_without_a_password(server):
    link = invitation(server)
    visitor, _ = join(server, link, "invited")
    assert visitor.is_signed_in
    assert Visitor(server).get(link).status_code == 404
    assert visitor.submit("/account/identity/disconnect/").status_code == 409

    returning = Visitor(server)
    assert "Company login" in returning.get("/sign-in/").text
    assert sign_in(returning, "invited", next="/inbox/").url.path == "/inbox/"
    assert returning.get("/people/").status_code == 403


def test_the_providers_word_alone_lets_nobody_in(server):
    Visitor(server, "author").submit("/account/email/", email="author@example.com")
    for subject in ("admin", "author@example.com"):
        visitor = Visitor(server)
        assert "Ask an admin for an invitation" in sign_in(visitor, subject).text
        assert not visitor.is_signed_in


def test_an_identity_is_connected_to_one_user_until_disconnected(server):
    builder = Visitor(server, "builder")
    assert connect(builder, "1001").url.path == "/account/"
    assert connect(Visitor(server, "auditor"), "1001").status_code == 409
    assert "builder" in sign_in(Visitor(server), "1001", next="/account/").text
    builder.submit("/account/identity/disconnect/")
    assert sign_in(Visitor(server), "1001").status_code == 403


def test_a_deactivated_person_stays_out(server):
    join(server, invitation(server), "leaver")
    admin = Visitor(server, "admin")
    admin.submit(found_in(admin.get("/people/?q=leaver"), r"/people/\d+/") + "deactivate/")
    visitor = Visitor(server)
    assert "deactivated" in sign_in(visitor, "leaver").text
    assert not visitor.is_signed_in


def test_an_answer_counts_only_in_the_browser_that_asked(server):
    join(server, invitation(server), "asker")
    providers_page = Visitor(server).submit("/sign-in/provider/")
    assert providers_page.url.params["code_challenge_method"] == "S256"
    other = Visitor(server)
    assert "did not finish" in answer(other, providers_page, "asker").text
    assert not other.is_signed_in


def test_the_same_subject_at_another_provider_is_somebody_else(start_server, provider):
    server = start_server(**settings_for(provider))
    join(server, invitation(server), "1002")
    server.kill()
    with run_server_in_thread() as another:
        server.environment |= settings_for(another)
        server.start()
        assert sign_in(Visitor(server), "1002").status_code == 403
    server.crash_and_restart()  # or it would remember where the provider was
    unanswered = Visitor(server).submit("/sign-in/provider/")
    assert (unanswered.status_code, "could not be reached" in unanswered.text) == (502, True)
