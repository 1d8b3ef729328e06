"""amqtt, with our rules. Its plugins run too late for them, so this overrides a pinned release."""

import asyncio
from typing import Any

from amqtt.broker import Broker
from amqtt.contexts import Action, BrokerConfig, ListenerConfig, ListenerType
from amqtt.mqtt.protocol.broker_handler import BrokerProtocolHandler
from amqtt.session import Session

from lentigo_cloud.broker.connection import Connection
from lentigo_cloud.broker.watch import Watch
from lentigo_shared import topics

_REFUSED = 0x80


class GuardedBroker(Broker):  # type: ignore[misc]
    """Each connection has a session of its own, which no other can resume or end."""

    def __init__(self, watch: Watch) -> None:
        listeners: Any = {"default": ListenerConfig(type=ListenerType.EXTERNAL)}
        super().__init__(BrokerConfig(listeners=listeners, plugins={}))
        self._watch = watch
        self._connections: dict[str, Connection] = {}
        self._devices: dict[str, Connection] = {}
        self._wildcards: set[str] = set()

    async def attend(self, connection: Connection) -> None:
        """Serve one client until its connection ends."""
        serving = asyncio.create_task(self.external_connected(connection, connection, "default"))
        serving.add_done_callback(lambda _: connection.cut())
        await connection.ended.wait()
        # amqtt needs a moment to send the last will, but can also miss the end and wait for ever.
        await asyncio.wait([serving], timeout=2)
        serving.cancel()
        await asyncio.gather(serving, return_exceptions=True)
        if connection.device and self._devices.get(connection.device) is connection:
            del self._devices[connection.device]
        await self._cleanup_session(connection.session_id)
        self._connections.pop(connection.session_id, None)

    def cut(self, device: str) -> None:
        if connection := self._devices.get(device):
            connection.cut()

    def cut_all(self) -> None:
        for connection in self._connections.values():
            connection.cut()

    async def _initialize_client_session(
        self, reader: Any, writer: Any, remote_address: str, remote_port: int
    ) -> tuple[BrokerProtocolHandler, Session]:
        handler, session = await BrokerProtocolHandler.init_from_connect(
            reader, writer, self.plugins_manager
        )
        connection: Connection = reader
        connection.patience = 1.5 * session.keep_alive or None
        connection.unrouted = session.delivered_message_queue
        session.client_id, session.clean_session = connection.session_id, True
        # amqtt's own timer ends nothing, and would interrupt the reading of a packet.
        session.keep_alive = 0
        self._connections[connection.session_id] = connection
        return handler, session

    async def _authenticate(self, session: Session, _: ListenerConfig) -> bool:
        connection = self._connections[session.client_id or ""]
        if connection.device in self._watch.revoked or session.will_retain:
            return False
        will = session.will_topic or ""
        if session.will_flag and not await self._topic_filtering(session, will, Action.PUBLISH):
            return False
        if connection.device:
            self.cut(connection.device)
            self._devices[connection.device] = connection
        return True

    async def _topic_filtering(self, session: Session, topic: str, action: Action) -> bool:
        device = self._connections[session.client_id or ""].device
        if device is None:
            return True
        if action == Action.PUBLISH:
            return topic == topics.up(device, topic.rpartition("/")[2])
        return topic == topics.down(device)

    async def add_subscription(self, subscription: tuple[str, int], session: Session) -> int:
        # No session outlives its connection, so acknowledging deliveries would only cost time.
        topic_filter, _ = subscription
        granted: int = await super().add_subscription((topic_filter, 0), session)
        if granted != _REFUSED and {"+", "#"} & set(topic_filter):
            self._wildcards.add(topic_filter)
        return granted

    async def _broadcast_message(
        self, session: Session | None, topic: str | None, data: Any, force_qos: int | None = None
    ) -> None:
        """amqtt would try every device's filter on each message, from a queue without bound."""
        assert topic is not None
        for topic_filter in [topic, *(f for f in self._wildcards if self._matches(topic, f))]:
            for target, _ in list(self._subscriptions.get(topic_filter, ())):
                if handler := self._get_handler(target):
                    await handler.mqtt_publish(topic, data, qos=0, retain=False)

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        """Nothing is retained, and amqtt asks once for every device at each connection."""
