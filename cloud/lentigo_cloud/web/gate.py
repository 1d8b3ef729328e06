"""The middleware that every request passes: browser defences, headers and the log."""

import logging
import time
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request, Response
from prometheus_client import Summary
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lentigo_cloud.web.limits import bounded
from lentigo_cloud.web.problems import problem
from lentigo_shared.browsers import add_headers, is_cross_site
from lentigo_shared.enrolment import ENROL_PATH

log = logging.getLogger(__name__)

REQUEST_SECONDS = Summary("lentigo_request_seconds", "Time to answer", ["route", "status"])


class Gate:
    def __init__(self, app: ASGIApp, *, public_host: str) -> None:
        self._app = app
        self._names = {"localhost", public_host.lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, started, status = Request(scope), time.perf_counter(), 0

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            add_headers(message, scope["path"])
            await send(message)

        try:
            await (self._refusal(request) or self._app)(scope, bounded(receive), send_with_headers)
        except Exception:
            log.exception("%s failed", _template(scope))
            if status:
                raise
            failure = problem(request, 500, "Lentigo failed. The server's log says where.")
            await failure(scope, receive, send_with_headers)
        elapsed = 1000 * (time.perf_counter() - started)
        log.info("%s %d %.0f ms", _template(scope), status, elapsed)
        route = getattr(scope.get("route"), "path", "")
        REQUEST_SECONDS.labels(route, status).observe(elapsed / 1000)

    def _refusal(self, request: Request) -> Response | None:
        # A device may come by the cloud's former name, to learn the new one.
        enrolling = request.scope["path"].startswith(ENROL_PATH)
        if not enrolling and not self._is_ours(request.headers.get("host", "")):
            cause = "Lentigo is not set up under this host name: see the setting public_host."
            return problem(request, 400, cause)
        if request.method not in ("GET", "HEAD", "OPTIONS") and is_cross_site(request.headers):
            return problem(request, 403, "The request came from a page of another site.")
        return None

    def _is_ours(self, host: str) -> bool:
        """A hostile site can point its own name at this machine, but it cannot own our address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ip_address(name) is not None
        except ValueError:
            return False


def _template(scope: Scope) -> str:
    """The path itself can hold a patient id, so it is never logged."""
    route = scope.get("route")
    return f"{scope['method']} {route.path}" if route else "(no route)"
