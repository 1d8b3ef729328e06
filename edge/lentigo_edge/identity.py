"""Who this device is, and the renewals that keep it so."""

import base64
import logging
import math
import random
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self
from uuid import UUID

import httpx

from lentigo_edge.credentials import Credentials, read_grant
from lentigo_edge.trust import ask, cloud_client, cloud_url
from lentigo_shared.enrolment import RENEW_PATH, SIGNATURE, statement
from lentigo_shared.errors import DeniedError, LentigoError, UnavailableError
from lentigo_shared.link import Endpoint

RENEW_AT_AGE = timedelta(days=30)
REBUFFS = 3
"""A broker that has turned a device away so often in a row may be refusing its certificate."""
PATIENCE = range(20, 200)
"""Attempts, of about 6 s each, after which a broker that is out of reach may have moved."""
PAUSE_AFTER_RENEWAL_SECONDS = 300.0
PAUSE_AFTER_FAILURE_SECONDS = 15.0

_DAY_SECONDS = 86_400.0

log = logging.getLogger(__name__)


class Identity:
    """The clock can only bring a renewal forward. A link that keeps failing brings one too."""

    def __init__(self, credentials: Credentials) -> None:
        self.credentials = credentials
        self._lock = threading.Lock()
        self._denial: str | None = None
        # By chance, so that a broker's outage does not send the whole fleet to the API at once.
        self._patience = random.choice(PATIENCE)
        # Both are on the monotonic clock.
        self._renewed_at = self._next_request = -math.inf

    @classmethod
    def load(cls, home: Path) -> Self:
        return cls(Credentials.read(home.expanduser()))

    @property
    def device(self) -> str:
        return self.credentials.grant.device

    @property
    def name(self) -> str:
        return self.credentials.grant.name

    @property
    def clinic(self) -> UUID:
        return self.credentials.grant.clinic

    @property
    def clinic_name(self) -> str:
        return self.credentials.grant.clinic_name

    @property
    def expires_at(self) -> datetime:
        return self.credentials.certificate.not_valid_after_utc

    def endpoint(self) -> Endpoint:
        """For one attempt to connect. Raises DeniedError once the cloud has said it is revoked."""
        if self._denial or self._looks_due():
            self._try_to_renew()
        if self._denial:
            raise DeniedError(self._denial)
        grant, tls = self.credentials.grant, self.credentials.client_tls()
        return Endpoint(grant.broker_host, grant.broker_port, grant.device, tls)

    def hear_of_failure(self, failures: int, rebuffs: int) -> None:
        """A renewal brings a certificate that is in date, and the broker's present address."""
        if rebuffs >= REBUFFS or failures % self._patience == 0:
            self._try_to_renew()

    def renew_if_due(self) -> None:
        """Never raises: the present certificate goes on serving."""
        if self._looks_due():
            self._try_to_renew()

    def renew(self) -> None:
        old = self.credentials
        with self._client() as client:
            grant = read_grant(
                ask(client, "POST", RENEW_PATH, headers=self._signature("POST", RENEW_PATH))
            )
        if Credentials.read(old.home).grant.device != old.grant.device:
            raise DeniedError("This device has been enrolled anew. Start the agent again.")
        moved = grant.url != old.grant.url
        renewed = replace(old, grant=grant, url=cloud_url(grant.url) if moved else old.url)
        renewed.write()
        self.credentials, self._renewed_at = renewed, time.monotonic()

    @contextmanager
    def signed_get(
        self, path: str, headers: Mapping[str, str] | None = None
    ) -> Iterator[httpx.Response]:
        """Stream a GET from the cloud's API as this device. The caller checks the status."""
        headers = {**(headers or {}), **self._signature("GET", path)}
        try:
            with self._client() as client, client.stream("GET", path, headers=headers) as response:
                yield response
        except httpx.HTTPError as error:
            raise UnavailableError(f"The request to the cloud failed: {error}") from error

    def _looks_due(self) -> bool:
        age = datetime.now(UTC) - self.credentials.certificate.not_valid_before_utc
        # A clock that is years out says "due" for ever: believe it once a day.
        rested = time.monotonic() > self._renewed_at + _DAY_SECONDS
        return rested and not timedelta(0) <= age < RENEW_AT_AGE

    def _try_to_renew(self) -> None:
        with self._lock:
            if time.monotonic() < self._next_request:
                return
            pause, self._denial = PAUSE_AFTER_RENEWAL_SECONDS, None
            try:
                self.renew()
            except DeniedError as error:
                self._denial = str(error)
            except (LentigoError, OSError) as error:
                pause = PAUSE_AFTER_FAILURE_SECONDS
                log.info("The certificate was not renewed. %s", error)
            self._next_request = time.monotonic() + pause

    def _client(self) -> httpx.Client:
        return cloud_client(self.credentials.url, self.credentials.tls())

    def _signature(self, method: str, path: str) -> dict[str, str]:
        signature = self.credentials.key.sign(statement(self.device, method, path), SIGNATURE)
        encoded = base64.urlsafe_b64encode(signature).decode()
        return {"Authorization": f"Device {self.device}.{encoded}"}
