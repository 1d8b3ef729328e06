"""Any page that the device's browser opens could call loopback. This lets in only our own."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lentigo_edge.vision.photo import MAX_BYTES
from lentigo_shared.browsers import add_headers, is_cross_site

TOO_LARGE = f"The photo's file is larger than {MAX_BYTES // 1_000_000} MB."
_MAX_BODY_BYTES = MAX_BYTES + 65_536


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            add_headers(message, scope["path"])
            await send(message)

        await (_refusal(Request(scope)) or self._app)(scope, receive, send_with_headers)


def _refusal(request: Request) -> Response | None:
    """In plain text: the station's frame would tell a stranger about the clinic's day."""
    headers = request.headers
    # A hostile site can point its own name at loopback, and would then count as the same origin.
    if headers.get("host", "").lower().partition(":")[0] not in ("127.0.0.1", "localhost"):
        return PlainTextResponse("The station answers only at 127.0.0.1 and localhost.", 400)
    follows_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    if is_cross_site(headers) and not follows_link:
        return PlainTextResponse("The request came from a page of another site.", 403)
    if "transfer-encoding" in headers:
        return PlainTextResponse("The request must state its length.", 411)
    if int(headers.get("content-length", 0)) > _MAX_BODY_BYTES:
        return PlainTextResponse(TOO_LARGE, 413)
    return None
