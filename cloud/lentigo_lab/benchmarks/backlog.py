"""Many devices that send their captures all at once, as after an outage.

Real devices are other machines. So that they take no processor time from the cloud that is being
measured, their MQTT packets are made beforehand, and written straight to their connections.
"""

import socket
import ssl
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import cycle

from amqtt.mqtt.connect import ConnectPacket, ConnectPayload, ConnectVariableHeader
from amqtt.mqtt.publish import PublishPacket
from amqtt.mqtt.subscribe import SubscribePacket

from lentigo_edge.identity import Identity
from lentigo_edge.outbox.sending import WINDOW
from lentigo_edge.timing import sample_capture
from lentigo_lab.benchmarks.measuring import PATIENCE_SECONDS, wait_for
from lentigo_shared import topics, wire
from lentigo_shared.findings import Findings

_CLEAN_SESSION = 0x02


def captures_a_second(
    devices: Sequence[Identity], findings: Sequence[Findings], each: int, scored: Callable[[], int]
) -> float:
    """From the first publish until `scored`, the count of committed results, has risen by all."""
    packets = [publications(device, findings, each) for device in devices]
    expected = scored() + each * len(devices)
    with ExitStack() as stack:
        connections = [stack.enter_context(connect(device)) for device in devices]
        started = time.perf_counter()
        for start in range(0, each, WINDOW):
            for connection, its_packets in zip(connections, packets, strict=True):
                connection.sendall(b"".join(its_packets[start : start + WINDOW]))
        wait_for("all results", lambda: scored() >= expected)
        return each * len(devices) / (time.perf_counter() - started)


def publications(device: Identity, findings: Sequence[Findings], count: int) -> list[bytes]:
    topic = topics.up(device.device, topics.Kind.CAPTURE)
    payloads = (wire.encode(sample_capture(each)) for each in cycle(findings))
    return [
        PublishPacket.build(topic, next(payloads), number, False, 1, False).to_bytes()
        for number in range(1, count + 1)
    ]


def connect(device: Identity) -> ssl.SSLSocket:
    """Subscribed, so that the broker also has the work of delivering the answers."""
    broker = device.endpoint()
    plain = socket.create_connection((broker.host, broker.port), PATIENCE_SECONDS)
    connection = broker.tls.wrap_socket(plain, server_hostname=broker.host)
    for packet in (
        ConnectPacket(None, ConnectVariableHeader(_CLEAN_SESSION), ConnectPayload(device.device)),
        SubscribePacket.build([(topics.down(device.device), 1)], 1),
    ):
        connection.sendall(packet.to_bytes())
        connection.recv(16)
    return connection
