"""The API process."""

import uvicorn

from lentigo_cloud.home import Home
from lentigo_cloud.pki import api_tls
from lentigo_cloud.web.app import create_app
from lentigo_shared.ports import listen


def serve(home: Home) -> None:
    """Run until SIGTERM. Off loopback there is only TLS."""
    settings = home.settings
    listener = listen(settings.listen, settings.api_port, setting="api_port")
    certificate, key = (None, None) if settings.on_loopback else api_tls(home)
    config = uvicorn.Config(
        create_app(home),
        ssl_certfile=certificate,
        ssl_keyfile=key,
        # Its access log would show paths, which hold patient ids.
        access_log=False,
        log_config=None,
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run([listener])
