import io
import logging

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentrun_web.adapters.tools.message import deliver, send_message
from agentrun_web.language.failures import Failure
from agentrun_web.notifications.email import email_url
from tests.support.mail import MailServer
from tests.support.stand_in import Reply, StandIn


@pytest.fixture(scope="module")
def mail_server():
    with MailServer() as server:
        yield server


@pytest.fixture
def mail(mail_server):
    mail_server.received.clear()
    return mail_server


async def test_a_message_arrives_as_the_plain_text_it_was(mail):
    text = "Grüße <b>Ann</b> & 你好 :smile: C:\\new\\table\n.\nThe end"
    args = {"subject": "Refund\r\nBcc: other@example.com", "text": text}
    assert await send_message(email_url(mail.settings(), ""), args, "key") == {"sent": True}
    [message] = mail.received
    assert message.to == ["team@example.com"]
    assert message["Subject"] == "Refund Bcc: other@example.com"
    assert message.get_content_type() == "text/plain"
    assert message.get_content().replace("\r\n", "\n").strip() == text


def test_a_chosen_recipient_replaces_the_channels_own(mail):
    deliver(email_url(mail.settings(), ""), "", "Hello", "o'neil+x@example.com")
    assert [message.to for message in mail.received] == [["o'neil+x@example.com"]]


@pytest.mark.parametrize(
    "to", ["a@example.com,b@example.com", "a@example.com\nBcc: b@example.com", "nobody", ""]
)
def test_a_recipient_is_exactly_one_address(mail, to):
    with pytest.raises(Failure, match="one email address") as raised:
        deliver(email_url(mail.settings(), ""), "", "Hello", to)
    assert not raised.value.may_have_acted
    assert not mail.received


@settings(max_examples=25)
@given(st.text(st.characters(min_codepoint=32, max_codepoint=126), min_size=1).map("x{}x".format))
def test_any_password_reaches_the_mail_server_intact(password):
    with MailServer(password) as mail:
        deliver(email_url(mail.settings(), password), "", "Hello")
        assert len(mail.received) == 1


def test_a_refused_password_is_explained_and_not_repeated():
    with MailServer("the right one") as mail, pytest.raises(Failure) as raised:
        deliver(email_url(mail.settings(), "wrong/pass?word"), "", "Hello")
    assert "535" in raised.value.message
    assert "Wrong password [secret]" in raised.value.message


def test_nothing_is_sent_in_the_clear_when_encryption_was_asked_for(mail):
    with pytest.raises(Failure, match="STARTTLS"):
        deliver(email_url(mail.settings(security="starttls"), ""), "", "Hello")
    assert not mail.received


def test_a_chat_failure_is_sent_once_and_hides_the_address(monkeypatch):
    log = io.StringIO()
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(log)])
    with StandIn() as chat:
        url = f"json://127.0.0.1:{chat.server_port}/hooks/made-up-token"
        deliver(url, "Hello", "Some text")
        assert chat.requests[0].json["message"] == "Some text"
        chat.will(Reply("made-up-token is broken", status=500))
        with pytest.raises(Failure, match="500") as raised:
            deliver(url, "Hello", "Some text")
        assert len(chat.requests) == 2
    assert raised.value.may_have_acted
    assert "made-up-token" not in raised.value.message + log.getvalue()
