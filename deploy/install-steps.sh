# shellcheck shell=sh
# What both install scripts do. One name, lentigo-edge or lentigo-cloud, is that of the command,
# its user, its program in /opt and its home in /var/lib.

deploy=$(cd "$(dirname "$0")" && pwd)
umask 022

fail() {
    echo "Error: $1" >&2
    exit 1
}

check_machine() {
    # Not uname: 32-bit Raspberry Pi OS runs on a 64-bit kernel.
    case $(dpkg --print-architecture) in
        arm64 | amd64) ;;
        *) fail "Lentigo needs a 64-bit system. Write Raspberry Pi OS Lite (64-bit) to the card." ;;
    esac
    [ "$(id -u)" = 0 ] || fail "Run this with sudo."
}

install_packages() {
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates python3-venv "$@"
    /usr/bin/python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "Lentigo needs Python 3.11, which came with Debian and Raspberry Pi OS 12."
}

add_user() {
    getent passwd "$1" > /dev/null ||
        useradd --system --user-group --home-dir "/var/lib/$1" --shell /usr/sbin/nologin "$1"
    install -d -o "$1" -g "$1" -m 700 "/var/lib/$1"
}

# The name, then any further requirements. pip installs a folder anew even if its version is the same.
install_lentigo() {
    name=$1
    shift
    "/opt/$name/bin/pip" install --prefer-binary "${deploy%/*}[${name#lentigo-}]" "$@"
    install "$deploy/as-its-user.sh" "/usr/local/bin/$name"
}
