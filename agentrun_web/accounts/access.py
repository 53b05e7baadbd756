"""What each role may do. Roles add up, and an admin may do everything."""

from enum import Enum

from agentrun_web.accounts.models import Role, User
from agentrun_web.refusals import Forbidden

# The hub's topic for any change that may take a right away, so that open sockets check again.
ACCESS_CHANGED = "access"


class Right(Enum):
    ADMINISTER = ("change settings or people", ())
    AUTHOR = ("change workflows, or start and cancel runs", (Role.AUTHOR,))
    START = ("start runs", (Role.AUTHOR,))
    READ_RUNS = ("read workflows and runs", (Role.AUTHOR, Role.AUDITOR))
    REVIEW = ("decide reviews", (Role.REVIEWER,))
    READ_REVIEWS = ("read reviews", (Role.REVIEWER, Role.AUDITOR))
    AUDIT = ("read the audit log or export records", (Role.AUDITOR,))

    def __init__(self, doing: str, roles: tuple[Role, ...]) -> None:
        self.doing = doing
        self.roles = frozenset((*roles, Role.ADMIN))


def may(user: User, right: Right) -> bool:
    if user.limited_by and right is not Right.START:
        return False
    return user.is_active and not right.roles.isdisjoint(user.roles)


def require(user: User, right: Right) -> None:
    if not may(user, right):
        if user.limited_by and right is not Right.START:
            raise Forbidden("This token may only start its workflows and read the runs it started.")
        roles = " or ".join(sorted(right.roles))
        raise Forbidden(f"You may not {right.doing}. That needs the role {roles}.")
