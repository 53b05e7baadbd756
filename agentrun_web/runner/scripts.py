"""The fixtures or pins that answer a test run's steps."""

from agentrun_web.adapters.fixtures import Fixtures
from agentrun_web.interpreter.requests import Place
from agentrun_web.language.codec import JsonObject
from agentrun_web.runner.recorder import Recorder


class Script:
    def __init__(self, start: JsonObject, recorder: Recorder) -> None:
        """`start` is the detail of `run.started`."""
        self._answers_everything = "fixtures" in start
        tables = start.get("fixtures", start.get("pins"))
        self._fixtures = None if tables is None else Fixtures(tables)
        for request in recorder.recorded.values():
            for detail in request.events.values():
                if self._fixtures and "scripted" in detail:
                    self._fixtures.skip(detail["scripted"], request.place)

    def answering(self, table: str, place: Place) -> Fixtures | None:
        """The fixtures, if they stand in for the tool or model here. Put `table` in the answer's
        event as `scripted`, so that a resumed run knows which entries are used up."""
        return self._fixtures if self._answers_everything else self.holding(table, place)

    def holding(self, table: str, place: Place) -> Fixtures | None:
        """The fixtures, only if they have an entry for this place."""
        return self._fixtures if self._fixtures and self._fixtures.has(table, place) else None
