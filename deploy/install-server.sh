#!/bin/sh
# Installs or upgrades the cloud on Debian, as systemd services. Safe to run again.
set -eu
# shellcheck source=deploy/install-steps.sh
. "$(dirname "$0")/install-steps.sh"

secret=/var/lib/lentigo-cloud/keys/secret
check_machine
[ -e $secret ] || [ $# -gt 0 ] || fail "Usage: sudo $0 --public-host HOST [--clinic NAME]"

had_mosquitto=$(command -v mosquitto || true)
install_packages mosquitto postgresql redis-server
# Lentigo runs its own, on a configuration that follows the fleet.
[ "$had_mosquitto" ] || systemctl disable --now mosquitto

add_user lentigo-cloud
install -d -o lentigo-cloud -g lentigo-cloud -m 700 /var/backups/lentigo-cloud
/usr/bin/python3 -m venv /opt/lentigo-cloud
install_lentigo lentigo-cloud

# PostgreSQL knows the service's user through its socket, so there is no password to keep.
# An error's details and statement can quote a patient's record, so they are not logged.
systemctl start postgresql redis-server
cd /
runuser -u postgres -- psql --quiet --set ON_ERROR_STOP=1 <<'SQL'
SELECT 'CREATE ROLE "lentigo-cloud" LOGIN'
    WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'lentigo-cloud') \gexec
SELECT 'CREATE DATABASE lentigo OWNER "lentigo-cloud" ENCODING UTF8 LOCALE "C" TEMPLATE template0'
    WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = 'lentigo') \gexec
REVOKE ALL ON DATABASE lentigo FROM PUBLIC;
ALTER DATABASE lentigo SET log_error_verbosity = terse;
ALTER DATABASE lentigo SET log_min_error_statement = panic;
SQL

if [ ! -e $secret ]; then
    /usr/local/bin/lentigo-cloud init --listen 0.0.0.0 \
        --database-url "postgresql:///lentigo?host=/var/run/postgresql" \
        --queue-url redis://127.0.0.1:6379 "$@"
fi

cp -R --no-preserve=mode "$deploy"/systemd/lentigo-cloud* /etc/systemd/system
systemctl enable lentigo-cloud.target lentigo-cloud-backup.timer lentigo-cloud-broker \
    lentigo-cloud-api lentigo-cloud-ingest@1 lentigo-cloud-worker@1
systemctl daemon-reload
systemctl restart lentigo-cloud.target lentigo-cloud-backup.timer
echo "Lentigo is starting. Check it: sudo lentigo-cloud doctor"
