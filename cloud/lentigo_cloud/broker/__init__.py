"""The MQTT broker. Both kinds have two listeners, and the same rules on each.

Devices come to one, as whoever their certificate names. The cloud's own processes come to the
other, which trusts another authority.
"""

from lentigo_cloud.broker.listeners import check_settings, listeners
from lentigo_cloud.home import Home
from lentigo_shared.ports import allow_many_connections, listen
from lentigo_shared.service import stop_signal


def serve(home: Home) -> None:
    """Run the broker that the settings name, until SIGTERM."""
    stop = stop_signal()
    settings = home.settings
    check_settings(settings)
    for listener in listeners(home):
        listen(listener.address, listener.port, setting=listener.setting).close()
    allow_many_connections()
    if settings.broker == "embedded":
        from lentigo_cloud.broker import embedded

        embedded.run(home, stop)
    else:
        from lentigo_cloud.broker import mosquitto

        mosquitto.run(home, stop)
