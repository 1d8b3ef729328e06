#!/bin/sh
# Installed as lentigo-edge or lentigo-cloud: runs that command as its service does, so that it
# finds the service's home and leaves no file there that only root can read.
name=$(basename "$0")
if [ "$(id -u)" != 0 ]; then
    echo "Error: Run $name with sudo." >&2
    exit 1
fi
export LENTIGO_EDGE_HOME=/var/lib/lentigo-edge LENTIGO_CLOUD_HOME=/var/lib/lentigo-cloud
exec runuser -u "$name" -- "/opt/$name/bin/$name" "$@"
