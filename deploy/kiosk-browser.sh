#!/bin/sh
# The station, full screen. Incognito keeps patients out of the browser's files.
station=http://127.0.0.1:8751/
curl --silent --output /dev/null --retry 60 --retry-delay 1 --retry-connrefused $station || exit
exec chromium --ozone-platform=wayland --kiosk --incognito --no-first-run --noerrdialogs \
    --password-store=basic $station
