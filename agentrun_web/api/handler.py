"""Serves the API without the browser's middleware: it reads no cookie, and so needs none."""

from collections.abc import Callable
from typing import Any

from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from agentrun_web.api.problems import problem


class ApiHandler(ASGIHandler):
    def load_middleware(self, is_async: bool = False) -> None:
        self._view_middleware: list[Callable[..., object]] = []
        self._template_response_middleware: list[Callable[..., object]] = []
        self._exception_middleware: list[Callable[..., object]] = []
        self._middleware_chain = convert_exception_to_response(self._respond)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        # Django would start a thread for each request's blocking views. Ours use a lasting pool.
        await self.handle(scope, receive, send)

    async def _respond(self, request: HttpRequest) -> HttpResponseBase:
        request.get_host()  # refuses a host that is not ours
        if "\0" in request.path or "%00" in request.META["QUERY_STRING"]:
            return problem(400, "The address holds a NUL character.")
        response: HttpResponseBase = await self._get_response_async(request)  # type: ignore[attr-defined]
        if response.status_code == 405:
            allowed = response["Allow"]
            response = problem(405, f"This address takes {allowed}.")
            response["Allow"] = allowed
        response["X-Content-Type-Options"] = "nosniff"
        response["Cache-Control"] = "no-store"
        return response
