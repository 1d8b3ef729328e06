#!/bin/sh
# Installs or upgrades a capture device on 64-bit Raspberry Pi OS. Safe to run again.
set -eu
# shellcheck source=deploy/install-steps.sh
. "$(dirname "$0")/install-steps.sh"

case "$*" in
    "") kiosk=true ;;
    --no-kiosk) kiosk=false ;;
    *) fail "Usage: sudo $0 [--no-kiosk]" ;;
esac
check_machine

set -- python3-numpy
# Plain Debian has no picamera2, and serves with a USB camera.
if [ -e /etc/rpi-issue ]; then set -- "$@" python3-picamera2; fi
if $kiosk; then set -- "$@" chromium curl fonts-dejavu-core libpam-systemd weston; fi
install_packages "$@"

add_user lentigo-edge
usermod --append --groups video lentigo-edge
# picamera2 comes from apt, and breaks beside any NumPy but apt's own.
/usr/bin/python3 -m venv --system-site-packages /opt/lentigo-edge
numpy=$(/usr/bin/python3 -I -c 'import numpy; print(numpy.__version__)')
install_lentigo lentigo-edge "numpy==$numpy"

install -m 644 "$deploy/systemd/lentigo-edge.service" /etc/systemd/system
systemctl enable lentigo-edge
if $kiosk; then
    add_user lentigo-kiosk
    install -D -m 644 "$deploy/kiosk-policy.json" /etc/chromium/policies/managed/lentigo.json
    install "$deploy/kiosk-browser.sh" /opt/lentigo-edge
    # Weston does not read the system's keyboard layout, on which a barcode scanner depends.
    layout=$(sed -n 's/^XKBLAYOUT="\(.*\)"/\1/p' /etc/default/keyboard 2> /dev/null || true)
    sed "s/^keymap_layout=.*/keymap_layout=${layout:-us}/" "$deploy/kiosk-weston.ini" \
        > /opt/lentigo-edge/kiosk-weston.ini
    install -m 644 "$deploy/systemd/lentigo-kiosk.service" /etc/systemd/system
    # It starts at the next boot: now, it would take the screen from whoever is typing there.
    systemctl enable lentigo-kiosk
fi
systemctl daemon-reload
systemctl restart lentigo-edge

if [ -e /var/lib/lentigo-edge/identity.pem ]; then
    echo "Lentigo is upgraded. Check it: sudo lentigo-edge doctor"
else
    echo "Lentigo is installed. Next: sudo lentigo-edge enrol --dermatoscope, then sudo reboot"
fi
