# The whole cloud on one Docker host. See docs/operator-guide.md.
name: lentigo

x-service: &service
  build: {context: .., dockerfile: deploy/Dockerfile}
  user: "10001:10001"
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  restart: unless-stopped
  logging: {driver: local}

x-server: &server
  <<: *service
  network_mode: none
  environment:
    LENTIGO_SOCKETS: /srv/lentigo/sockets

x-part: &part
  <<: *service
  environment:
    LENTIGO_SOCKETS: /srv/lentigo/sockets
    LENTIGO_CLOUD_HOME: /srv/lentigo/home
    LENTIGO_CLOUD_JOURNAL_FOLDER: /srv/lentigo/journal
    LENTIGO_CLOUD_PUBLIC_HOST: ${LENTIGO_HOST:?put the name or address of this server in deploy/.env}
    LENTIGO_CLOUD_API_PORT: ${LENTIGO_API_PORT:-8750}
    LENTIGO_CLOUD_MQTT_PORT: ${LENTIGO_MQTT_PORT:-8883}
    LENTIGO_CLOUD_LISTEN: 0.0.0.0
    LENTIGO_CLOUD_BROKER: mosquitto
    LENTIGO_CLOUD_BROKER_HOST: broker
  volumes:
    - home:/srv/lentigo/home
    - journal:/srv/lentigo/journal
    - backups:/srv/lentigo/backups
    - sockets:/srv/lentigo/sockets
  depends_on:
    init: {condition: service_completed_successfully}

x-health: &health
  interval: 60s
  timeout: 50s
  start_period: 120s
  start_interval: 3s

services:
  postgresql:
    <<: *server
    command: [start-postgresql, /srv/lentigo/database]
    volumes: [database:/srv/lentigo/database, sockets:/srv/lentigo/sockets]
    shm_size: 256m
    # Its fast shutdown: after SIGTERM it would wait for its clients.
    stop_signal: SIGINT
    stop_grace_period: 60s
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host, /srv/lentigo/sockets, --username, lentigo]

  redis:
    <<: *server
    command: [start-redis]
    volumes: [sockets:/srv/lentigo/sockets]
    healthcheck:
      <<: *health
      test:
        - CMD-SHELL
        - cd /srv/lentigo/sockets && REDISCLI_AUTH=$$(cat redis.password) redis-cli -e -s redis.sock ping

  init:
    <<: *part
    command: [lentigo-cloud, init, --clinic, "${LENTIGO_CLINIC:-Clinic}"]
    restart: "no"
    depends_on:
      postgresql: {condition: service_healthy}
      redis: {condition: service_healthy}

  broker:
    <<: *part
    command: [lentigo-cloud, broker]
    ports: ["${LENTIGO_MQTT_PORT:-8883}:${LENTIGO_MQTT_PORT:-8883}"]
    ulimits: {nofile: 65536}
    healthcheck: {<<: *health, test: [CMD, lentigo-cloud, doctor, broker]}

  ingest:
    <<: *part
    command: [lentigo-cloud, ingest]
    scale: ${LENTIGO_INGESTS:-1}
    healthcheck: {<<: *health, test: [CMD, lentigo-cloud, doctor, ingest]}

  worker:
    <<: *part
    command: [lentigo-cloud, worker]
    scale: ${LENTIGO_WORKERS:-1}
    healthcheck: {<<: *health, test: [CMD, lentigo-cloud, doctor, workers]}

  api:
    <<: *part
    command: [lentigo-cloud, api]
    ports: ["${LENTIGO_API_PORT:-8750}:${LENTIGO_API_PORT:-8750}"]
    healthcheck: {<<: *health, test: [CMD, lentigo-cloud, doctor, api, database]}

volumes:
  home:
  journal:
  backups:
  database:
  sockets:
