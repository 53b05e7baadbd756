from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.utils import timezone

from agentrun_web.accounts import invitations, passwords, tokens, users
from agentrun_web.accounts.digests import digest
from agentrun_web.accounts.models import Invitation, PasswordReset, Role, Token, User
from agentrun_web.audit.models import Entry
from agentrun_web.refusals import Conflict, Forbidden, NotFound, Refusal


@pytest.fixture(autouse=True)
def quick_hashing(transactional_db, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


def add(name, role=Role.ADMIN, password="made-up password"):
    return users.add_user(name, [role], password, by="the tests")


def secret_of(link):
    return link.split("/")[-2]


def accept(link, name="newcomer"):
    return invitations.accept(digest(secret_of(link)), name, "", "made-up password")


def winners(*attempts):
    def wins(attempt):
        try:
            attempt()
        except Refusal:
            return False
        return True

    with ThreadPoolExecutor(len(attempts)) as threads:
        return sum(threads.map(wins, attempts))


def test_an_admin_with_only_tokens_does_not_stop_the_first_link():
    add("robot", password=None)
    assert accept(invitations.first_admin_link()).roles == ["admin"]
    assert invitations.first_admin_link() is None


def test_the_first_link_dies_when_an_admin_appears_another_way():
    link = invitations.first_admin_link()
    add("admin")
    with pytest.raises(NotFound):
        accept(link)


def test_a_link_opened_by_many_at_once_makes_one_user():
    link = invitations.invite(["reviewer"], by=add("admin"))
    assert winners(*(lambda n=n: accept(link, f"user{n}") for n in range(8))) == 1
    assert User.objects.count() == 2


def test_a_taken_name_does_not_use_up_the_link():
    link = invitations.invite(["reviewer"], by=add("admin"))
    with pytest.raises(Conflict):
        accept(link, "ADMIN")
    assert accept(link).roles == ["reviewer"]


def test_links_and_tokens_expire():
    admin = add("admin")
    invitation = invitations.invite(["author"], by=admin)
    reset = passwords.reset_link(admin.pk, by=admin)
    token = tokens.create_token(admin, by="admin", expires_at=timezone.now() + timedelta(days=1))
    assert tokens.user_of_token(token) == passwords.user_of_reset_link(secret_of(reset)) == admin
    for model in (Invitation, PasswordReset, Token):
        model.objects.update(expires_at=timezone.now())
    assert tokens.user_of_token(token) is None
    with pytest.raises(NotFound):
        accept(invitation)
    with pytest.raises(NotFound):
        passwords.reset_password(secret_of(reset), "another password")


def test_the_last_admin_who_can_sign_in_stays():
    admin = add("admin")
    add("robot", password=None)
    with pytest.raises(Conflict, match="only admin"):
        users.deactivate(admin.pk, by=admin)
    with pytest.raises(Conflict, match="only admin"):
        users.set_roles(admin.pk, ["author"], by=admin)


def test_two_admins_removing_each_other_leave_one():
    one, other = add("one"), add("other")
    removals = (
        lambda: users.deactivate(other.pk, by=one),
        lambda: users.set_roles(one.pk, ["author"], by=other),
    )
    assert winners(*removals) == 1
    assert len(users.admins_who_can_sign_in()) == 1


def test_a_former_admin_cannot_come_back_through_a_link_they_kept():
    staying, leaving = add("staying"), add("leaving")
    invitation = invitations.invite(["admin"], by=leaving)
    reset = passwords.reset_link(staying.pk, by=leaving)
    users.set_roles(leaving.pk, ["author"], by=staying)
    with pytest.raises(NotFound):
        accept(invitation)
    with pytest.raises(NotFound):
        passwords.reset_password(secret_of(reset), "another password")
    with pytest.raises(Forbidden):
        invitations.invite(["admin"], by=leaving)


def test_only_its_owner_or_an_admin_revokes_a_token():
    owner = add("owner", Role.AUTHOR)
    token = tokens.create_token(owner, by="owner")
    with pytest.raises(NotFound):
        tokens.revoke_token(Token.objects.get().pk, by=add("other", Role.AUTHOR))
    tokens.revoke_token(Token.objects.get().pk, by=add("admin"))
    assert tokens.user_of_token(token) is None


def test_every_change_is_audited_without_its_secret():
    admin = add("admin")
    link = invitations.invite(["reviewer"], by=admin)
    user = accept(link)
    users.set_roles(user.pk, ["auditor"], by=admin)
    reset = passwords.reset_link(user.pk, by=admin)
    passwords.reset_password(secret_of(reset), "another password")
    token = tokens.create_token(user, by=user.username)
    users.deactivate(user.pk, by=admin)
    users.reactivate(user.pk, by=admin)
    entries = Entry.objects.order_by("pk")[1:]
    assert [(entry.actor, entry.action) for entry in entries] == [
        ("admin", "invitation.created"),
        ("admin", "user.added"),
        ("newcomer", "invitation.accepted"),
        ("admin", "user.roles_changed"),
        ("admin", "password.link_made"),
        ("newcomer", "password.reset"),
        ("newcomer", "token.created"),
        ("admin", "user.deactivated"),
        ("admin", "user.reactivated"),
    ]
    recorded = str(list(entries.values()))
    assert not any(secret in recorded for secret in (secret_of(link), secret_of(reset), token))
