"""Fills the data folder with one user for each role, and prints their tokens and sessions."""

import json
import os

PASSWORD = "correct horse battery"
ROLES = {
    "admin": ["admin"],
    "author": ["author"],
    "reviewer": ["reviewer"],
    "reviewer2": ["reviewer"],
    "auditor": ["auditor"],
    "builder": ["author", "reviewer"],
}


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "agentrun_web.settings"
    import django

    django.setup()
    from django.conf import settings
    from django.contrib.auth.hashers import make_password
    from django.test import Client

    from agentrun_web.accounts.tokens import create_token
    from agentrun_web.accounts.users import add_user
    from agentrun_web.storage.migrating import migrate

    migrate()
    hashed = make_password(PASSWORD)
    people = {}
    for name, roles in ROLES.items():
        user = add_user(name, roles, None, by="the tests")
        user.password = hashed
        user.save()
        client = Client()
        client.force_login(user)
        session = client.cookies[settings.SESSION_COOKIE_NAME].value
        people[name] = {"token": create_token(user, by="the tests"), "session": session}
    print(json.dumps(people))


if __name__ == "__main__":
    main()
