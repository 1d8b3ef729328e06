"""MQTT topics. They name the device, whose certificate the broker has checked, and nothing else."""

from enum import StrEnum


class Kind(StrEnum):
    """The last level of a device's topic, which says what the message is."""

    CAPTURE = "capture"
    WITHDRAWAL = "withdrawal"
    PICTURE = "picture"
    SYNC = "sync"
    GONE = "gone"


def up(device: str, kind: str) -> str:
    return f"lentigo/{device}/up/{kind}"


def down(device: str) -> str:
    return f"lentigo/{device}/down"


def sender(topic: str) -> tuple[str, str]:
    """The device and the kind in a topic that matches `up("+", "+")`."""
    _, device, _, kind = topic.split("/")
    return device, kind
