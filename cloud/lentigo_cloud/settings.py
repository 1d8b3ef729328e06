"""The cloud's settings. With none given, everything runs on loopback with nothing installed."""

import re
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated, Literal

from pydantic import AfterValidator, Field
from pydantic_settings import SettingsConfigDict

from lentigo_cloud.server_urls import postgresql_url, redis_url
from lentigo_shared.settings import HomeSettings

Port = Annotated[int, Field(ge=1, le=65535)]


def _address(text: str) -> str:
    return str(ip_address(text))


def _host(text: str) -> str:
    with suppress(ValueError):
        if ip_address(text).is_unspecified:
            text = ""
        return _address(text)
    if not re.fullmatch(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*", text := text.lower()):
        raise ValueError("must be the name or address of one host, without a scheme or a port")
    return text


class Settings(HomeSettings):
    model_config = SettingsConfigDict(env_prefix="LENTIGO_CLOUD_")

    listen: Annotated[str, AfterValidator(_address)] = "127.0.0.1"
    """The address that the API and the broker listen on. Off loopback, the API uses TLS."""
    public_host: Annotated[str, AfterValidator(_host)] = "127.0.0.1"
    """The name or address at which devices and people reach this cloud."""
    api_port: Port = 8750
    """The port of the API and the pages."""
    mqtt_port: Port = 8883
    """The broker's port for devices."""
    internal_mqtt_port: Port = 8884
    """The broker's port for ingest and workers."""
    broker: Literal["embedded", "mosquitto"] = "embedded"
    """The embedded broker serves loopback only; devices on a network need Mosquitto."""
    broker_host: str = "127.0.0.1"
    """Where ingest and workers reach the broker."""
    database_url: Annotated[str, AfterValidator(postgresql_url)] | None = None
    """A postgresql:// URL. Without one, the database is an SQLite file in this folder."""
    queue_url: Annotated[str, AfterValidator(redis_url)] | None = None
    """A redis:// URL. Without one, the task queue is an SQLite file in this folder."""
    journal_folder: str = "journal"
    """Where erasures and revocations are noted for a restore. Best on another disk than this."""
    workers: Annotated[int, Field(ge=1, le=64)] = 1
    """How many workers `up` starts."""

    @property
    def on_loopback(self) -> bool:
        return ip_address(self.listen).is_loopback

    @property
    def api_url(self) -> str:
        host = f"[{self.public_host}]" if ":" in self.public_host else self.public_host
        return f"{'http' if self.on_loopback else 'https'}://{host}:{self.api_port}"
