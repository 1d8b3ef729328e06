"""The MQTT broker. Both kinds have two listeners, and the same rules on each.

Devices come to one, as whoever their certificate names. The cloud's own processes come to the
other, which trusts another authority.
"""

import resource
from contextlib import suppress

from lentigo_cloud.broker.listeners import check_settings, listeners
from lentigo_cloud.home import Home
from lentigo_shared.ports import listen
from lentigo_shared.service import stop_signal

_OPEN_FILES = 65_536


def serve(home: Home) -> None:
    """Run the broker that the settings name, until SIGTERM."""
    stop = stop_signal()
    settings = home.settings
    check_settings(settings)
    for listener in listeners(home):
        listen(listener.address, listener.port, setting=listener.setting).close()
    _allow_many_connections()
    if settings.broker == "embedded":
        from lentigo_cloud.broker import embedded

        embedded.run(home, stop)
    else:
        from lentigo_cloud.broker import mosquitto

        mosquitto.run(home, stop)


def _allow_many_connections() -> None:
    """Each device takes a file descriptor, and the usual limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
