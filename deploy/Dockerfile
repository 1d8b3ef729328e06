# One image for every service of compose.yaml, with the Debian servers that the tests run on.
FROM debian:bookworm-slim

# The packages would otherwise leave a database and a private key in the image.
RUN mkdir -p /etc/postgresql-common \
    && echo "create_main_cluster = false" > /etc/postgresql-common/createcluster.conf \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates mosquitto postgresql-15 python3-venv redis-server \
    && rm -rf /var/lib/apt/lists/* /etc/ssl/private/ssl-cert-snakeoil.key

ENV VIRTUAL_ENV=/opt/lentigo PATH=/usr/lib/postgresql/15/bin:$PATH LANG=C.UTF-8
RUN --mount=type=bind,target=/source \
    python3 -m venv $VIRTUAL_ENV && $VIRTUAL_ENV/bin/pip install --no-cache-dir "/source[cloud]"
COPY --chmod=755 deploy/container/ /usr/local/bin/

# A new volume takes the owner and the mode of the folder that it is mounted on.
WORKDIR /srv/lentigo
RUN useradd --uid 10001 --no-create-home --home-dir /srv/lentigo --shell /usr/sbin/nologin lentigo \
    && install -d -o lentigo -g lentigo -m 700 home journal backups database sockets
USER 10001:10001
CMD ["lentigo-cloud", "--help"]
