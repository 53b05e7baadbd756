"""Each socket waits for an announcement, then reads from the database what is new to it."""

import asyncio
import logging
from urllib.parse import parse_qs

from channels.generic.websocket import AsyncWebsocketConsumer
from channels.routing import URLRouter
from django.urls import re_path

from agentrun_web.accounts.access import ACCESS_CHANGED
from agentrun_web.accounts.models import User
from agentrun_web.language import codec
from agentrun_web.language.codec import JsonObject
from agentrun_web.live.identity import user_of
from agentrun_web.refusals import Refusal, invalid
from agentrun_web.reviews.models import ReviewStatus
from agentrun_web.reviews.reading import visible_reviews
from agentrun_web.runs.events import events_of
from agentrun_web.runs.reading import find_run
from agentrun_web.storage import hub
from agentrun_web.storage.pool import on_pool

logger = logging.getLogger(__name__)

_EVENTS_PER_FRAME = 500
_NO_LONGER_ALLOWED = 4403
_SERVER_FAULT = 4500


class Follower(AsyncWebsocketConsumer):  # type: ignore[misc]
    pause_between_frames_s: float
    _following: asyncio.Task[None] | None = None

    def topic(self) -> str:
        raise NotImplementedError

    def read_news(self, user: User) -> tuple[JsonObject | None, bool]:
        """The next frame, if any, and whether more is ready. Raises `Refusal` to hang up."""
        raise NotImplementedError

    async def connect(self) -> None:
        self._following = asyncio.create_task(self._follow())

    async def disconnect(self, code: int) -> None:
        if self._following:
            self._following.cancel()

    async def _follow(self) -> None:
        try:
            with hub.watch(self.topic(), ACCESS_CHANGED) as changed:
                frame, more = await on_pool(self._read)
                await self.accept()
                while True:
                    if frame:
                        await self.send(frame)
                    if not more:
                        await asyncio.sleep(self.pause_between_frames_s)
                        await changed.wait()
                    changed.clear()
                    frame, more = await on_pool(self._read)
        except Refusal:
            await self.close(_NO_LONGER_ALLOWED)
        except Exception:
            logger.exception("The socket %s failed", self.scope["path"])
            await self.close(_SERVER_FAULT)

    def _read(self) -> tuple[str | None, bool]:
        frame, more = self.read_news(user_of(self.scope))
        return codec.encode(frame).decode() if frame else None, more


class RunFollower(Follower):
    pause_between_frames_s = 0.01
    _last_sent: int | None = None

    def topic(self) -> str:
        return hub.run_events(self.scope["url_route"]["kwargs"]["run_id"])

    def read_news(self, user: User) -> tuple[JsonObject | None, bool]:
        run = find_run(self.scope["url_route"]["kwargs"]["run_id"], by=user)
        after = self._asked_after() if self._last_sent is None else self._last_sent
        events = events_of(run.pk, after=after, limit=_EVENTS_PER_FRAME)
        if not events:
            return None, False
        self._last_sent = events[-1].seq
        return {"events": [event.to_json() for event in events]}, len(events) == _EVENTS_PER_FRAME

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

    def read_news(self, user: User) -> tuple[JsonObject | None, bool]:
        return {"open": visible_reviews(user).filter(status=ReviewStatus.OPEN).count()}, False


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
