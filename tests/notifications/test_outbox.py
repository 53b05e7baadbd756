from datetime import timedelta

import pytest
from django.utils import timezone

from agentrun_web.accounts.models import Role, User
from agentrun_web.accounts.users import add_user
from agentrun_web.audit.models import Entry
from agentrun_web.connections.models import Connection, Kind
from agentrun_web.notifications import sending
from agentrun_web.notifications.channels import save_channel
from agentrun_web.notifications.email import email_url
from agentrun_web.notifications.models import Notice, Occasion
from agentrun_web.notifications.outbox import notify
from agentrun_web.storage.writer import write
from tests.support.mail import MailServer


@pytest.fixture
def mail(transactional_db, settings):
    settings.PUBLIC_URL = "https://flows.example.com"
    with MailServer() as server:
        yield server


def subscribe(mail, **wishes):
    admin = add_user("admin", [Role.ADMIN], None, by="the tests")
    channel = Connection(name="Mail", kind=Kind.MESSAGE)
    wishes = {"occasions": Occasion.values} | wishes
    save_channel(channel, email_url(mail.settings(), ""), wishes, [], by=admin)


def tell(review="r1", occasion=Occasion.NEW, queue="Refunds"):
    write(lambda: notify(occasion, review, queue=queue))


def send(members=(), **later):
    sending.send_due_notices(lambda queue: members, timezone.now() + timedelta(**later))


def subjects(mail):
    return [message["Subject"] for message in mail.received]


def test_a_notice_is_sent_once_with_the_cases_link(mail):
    subscribe(mail)
    tell()
    send()
    send(days=1)
    assert subjects(mail) == ["A case is waiting in the Refunds queue"]
    assert "https://flows.example.com/inbox/r1/" in mail.received[0].get_content()


def test_a_change_that_is_rolled_back_tells_nobody(mail):
    subscribe(mail)

    def change():
        notify(Occasion.NEW, "r1", queue="Refunds")
        raise LookupError

    with pytest.raises(LookupError):
        write(change)
    send()
    assert not mail.received


def test_a_channel_hears_only_of_its_queues_and_occasions(mail):
    subscribe(mail, occasions=["overdue"], queues=["Refunds"])
    tell()
    tell(occasion=Occasion.OVERDUE, queue="Legal")
    tell(occasion=Occasion.OVERDUE)
    send()
    assert subjects(mail) == ["A case is overdue in the Refunds queue"]


def test_a_burst_of_cases_shares_one_message_a_minute(mail):
    subscribe(mail)
    tell()
    send()
    write(lambda: [notify(Occasion.NEW, f"r{n}", queue="Refunds") for n in range(200)])
    tell(occasion=Occasion.DUE_SOON)
    send()
    assert subjects(mail)[1:] == ["A case is due soon in the Refunds queue"]
    send(minutes=1)
    assert subjects(mail)[2:] == ["200 cases are waiting in the Refunds queue"]
    assert mail.received[2].get_content().strip().endswith("https://flows.example.com/inbox/")


def test_a_failed_notice_is_tried_again_for_those_who_lack_it(mail):
    subscribe(mail, to_members=True)
    members = [
        User.objects.create(username=name, email=f"{name}@example.com") for name in ("a", "b", "c")
    ]
    members.append(User.objects.create(username="no-address"))
    mail.unknown = {"b@example.com"}
    tell()
    send(members)
    assert "No such mailbox" in Notice.objects.get().problem
    mail.unknown = set()
    send(members)
    assert len(mail.received) == 2
    send(members, minutes=2)
    assert [one.to for one in mail.received] == [[f"{name}@example.com"] for name in "acb"]
    assert Notice.objects.get().problem == ""


def test_a_crash_while_sending_loses_nothing(mail):
    subscribe(mail, to_members=True)
    tell()

    def crash(queue):
        raise SystemExit

    with pytest.raises(SystemExit):
        sending.send_due_notices(crash)
    send([User.objects.create(username="a", email="a@example.com")], minutes=2)
    assert len(mail.received) == 1


def test_giving_up_is_audited(mail):
    subscribe(mail)
    mail.unknown = {"team@example.com"}
    tell()
    for day in range(len(sending.RETRY_AFTER) + 3):
        send(days=day)
    assert Notice.objects.get().attempts == len(sending.RETRY_AFTER) + 1
    assert Entry.objects.filter(action="notification.given_up", subject="Mail").count() == 1
