"""The API process."""

import gc
import signal
import sys

import uvicorn

from lentigo_cloud.home import Home
from lentigo_cloud.pki.servers import keep_fresh, server_file
from lentigo_cloud.web.app import create_app
from lentigo_shared.ports import listen


def serve(home: Home) -> None:
    """Run until SIGTERM. Off loopback there is only TLS."""
    settings = home.settings
    listener = listen(settings.listen, settings.api_port, setting="api_port")
    config = uvicorn.Config(
        create_app(home),
        ssl_certfile=None if settings.on_loopback else server_file(home),
        # Its access log would show paths, which hold patient ids.
        access_log=False,
        log_config=None,
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    config.load()
    # Otherwise the collector walks all that was imported, again and again.
    gc.freeze()
    if config.ssl:
        keep_fresh(home, config.ssl)
    # uvicorn finishes its requests and then raises the signal again, which would read as a crash.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    uvicorn.Server(config).run([listener])
