"""Each socket waits for an announcement, then reads from the database what is new to it."""

import asyncio
import logging
import random
import time
from urllib.parse import parse_qs

from channels.generic.websocket import AsyncWebsocketConsumer
from channels.routing import URLRouter
from django.urls import re_path

from agentrun_web.accounts.access import ACCESS_CHANGED
from agentrun_web.accounts.models import User
from agentrun_web.language import codec
from agentrun_web.live.frames import frame_after
from agentrun_web.live.identity import user_of
from agentrun_web.refusals import Refusal, invalid
from agentrun_web.reviews.models import ReviewStatus
from agentrun_web.reviews.reading import visible_reviews
from agentrun_web.runs.reading import find_run
from agentrun_web.storage import hub
from agentrun_web.storage.pool import on_pool

logger = logging.getLogger(__name__)

# Signing out, revoking and changing roles are announced. A token or session that runs out is not.
_EXPIRY_NOTICED_S = 5.0
_NO_LONGER_ALLOWED = 4403
_SERVER_FAULT = 4500


class Follower(AsyncWebsocketConsumer):  # type: ignore[misc]
    pause_between_frames_s: float
    _following: asyncio.Task[None] | None = None
    _admitted_until = 0.0

    def topic(self) -> str:
        raise NotImplementedError

    def admit(self, user: User) -> None:
        """Raises `Refusal` to hang up."""
        raise NotImplementedError

    async def next_frame(self) -> tuple[str | None, bool]:
        """The frame, if there is news, and whether more is ready."""
        raise NotImplementedError

    async def connect(self) -> None:
        self._following = asyncio.create_task(self._follow())

    async def disconnect(self, code: int) -> None:
        if self._following:
            self._following.cancel()

    async def _follow(self) -> None:
        try:
            with (
                hub.Subscription(ACCESS_CHANGED, self._doubt),
                hub.watch(self.topic()) as changed,
                hub.subscribe_on_loop(ACCESS_CHANGED, changed.set),
            ):
                await self._check_access()
                await self.accept()
                while True:
                    changed.clear()
                    frame, more = await self.next_frame()
                    await self._check_access()
                    if frame:
                        await self.send(frame)
                    if not more:
                        await asyncio.sleep(self.pause_between_frames_s)
                        await changed.wait()
        except Refusal:
            await self.close(_NO_LONGER_ALLOWED)
        except Exception:
            logger.exception("The socket %s failed", self.scope["path"])
            await self.close(_SERVER_FAULT)

    def _doubt(self) -> None:
        self._admitted_until = 0.0

    async def _check_access(self) -> None:
        while time.monotonic() > self._admitted_until:
            # Spread out, so that viewers who came together are not checked together.
            self._admitted_until = time.monotonic() + _EXPIRY_NOTICED_S * random.uniform(0.5, 1)
            await on_pool(lambda: self.admit(user_of(self.scope)))


class RunFollower(Follower):
    pause_between_frames_s = 0.002
    _last_sent: int | None = None

    @property
    def run_id(self) -> str:
        return str(self.scope["url_route"]["kwargs"]["run_id"])

    def topic(self) -> str:
        return hub.run_events(self.run_id)

    def admit(self, user: User) -> None:
        find_run(self.run_id, by=user)
        if self._last_sent is None:
            self._last_sent = self._asked_after()

    async def next_frame(self) -> tuple[str | None, bool]:
        frame = await frame_after((self.run_id, self._last_sent or 0))
        self._last_sent = frame.last_seq
        return frame.text, frame.has_more

    def _asked_after(self) -> int:
        try:
            return int(parse_qs(self.scope["query_string"]).get(b"after", [b"0"])[0])
        except ValueError:
            raise invalid("", "`after` must be a whole number.") from None


class InboxFollower(Follower):
    """Says how many reviews are open for this person, whenever any review changes."""

    pause_between_frames_s = 0.25

    def topic(self) -> str:
        return hub.INBOX

    def admit(self, user: User) -> None:
        visible_reviews(user)

    async def next_frame(self) -> tuple[str | None, bool]:
        return await on_pool(self._count), False

    def _count(self) -> str:
        reviews = visible_reviews(user_of(self.scope)).filter(status=ReviewStatus.OPEN)
        return codec.encode({"open": reviews.count()}).decode()


class Nothing(AsyncWebsocketConsumer):  # type: ignore[misc]
    async def connect(self) -> None:
        await self.close()


router = URLRouter(
    [
        re_path(r"^ws/runs/(?P<run_id>\w+)/?$", RunFollower.as_asgi()),
        re_path(r"^ws/inbox/?$", InboxFollower.as_asgi()),
        re_path(r"", Nothing.as_asgi()),
    ]
)
