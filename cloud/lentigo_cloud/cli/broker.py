"""`lentigo-cloud broker`."""

from lentigo_cloud.cli.options import DEFAULT_HOME, HomeOption


def broker(home: HomeOption = DEFAULT_HOME) -> None:
    """Run the MQTT broker. Mosquitto gets a generated configuration."""
    from lentigo_cloud.broker import serve
    from lentigo_cloud.home import Home
    from lentigo_shared.service import start_logging

    start_logging("broker")
    cloud = Home.at(home)
    # Opening a home needs the database, and the broker must start without it.
    serve(cloud if cloud.is_set_up else Home.open(home))
