"""The web application of a new cloud, for a fixture to yield from."""

from lentigo_cloud.web.app import create_app
from lentigo_lab.stack.local import new_cloud


def application(folder, database_url=None):
    home = new_cloud(folder, database_url=database_url)
    yield create_app(home)
    home.database.engine.dispose()
