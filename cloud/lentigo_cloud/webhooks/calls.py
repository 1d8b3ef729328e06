"""One signed call, as the Standard Webhooks specification defines it."""

import asyncio
import hmac
import ssl
import time
from base64 import b64encode
from functools import cache

import httpx
import msgspec

from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.webhooks import Webhook
from lentigo_shared.ports import is_loopback

TIMEOUT_SECONDS = 10

_trust = cache(ssl.create_default_context)


def signing_secret(home: Home, webhook: Webhook) -> str:
    """In the form that receivers' libraries take."""
    return f"whsec_{b64encode(_key(home, webhook)).decode()}"


def call(home: Home, webhook: Webhook, message_id: str, event: object) -> str | None:
    """Why the receiver did not take the event, or None if it did."""
    body, stamp = msgspec.json.encode(event), str(int(time.time()))
    signature = hmac.digest(_key(home, webhook), f"{message_id}.{stamp}.".encode() + body, "sha256")
    headers = {
        "content-type": "application/json",
        "user-agent": "Lentigo",
        "webhook-id": message_id,
        "webhook-timestamp": stamp,
        "webhook-signature": f"v1,{b64encode(signature).decode()}",
    }
    try:
        status = asyncio.run(_post(httpx.URL(webhook.url), body, headers))
    except (TimeoutError, httpx.TimeoutException):
        return f"no answer within {TIMEOUT_SECONDS} s"
    except httpx.HTTPError as error:
        return f"{type(error).__name__}: {error}"[:200]
    return None if 200 <= status < 300 else f"the answer was HTTP {status}"


async def _post(url: httpx.URL, body: bytes, headers: dict[str, str]) -> int:
    """One limit for the whole call, which an answer that trickles cannot stretch."""
    by_proxy = not is_loopback(url.host)
    async with (
        asyncio.timeout(TIMEOUT_SECONDS),
        httpx.AsyncClient(verify=_trust(), trust_env=by_proxy, timeout=None) as client,
        client.stream("POST", url, content=body, headers=headers) as answer,
    ):
        return answer.status_code


def _key(home: Home, webhook: Webhook) -> bytes:
    return hmac.digest(home.secret, b"webhook " + webhook.salt, "sha256")
