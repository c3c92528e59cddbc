# python3 deploy/make_secrets.py && docker compose up --detach --build --scale worker=2
# docs/operating.md explains this file.
name: mammetry

x-contained: &contained
  restart: unless-stopped
  networks: [backend]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # rotates

x-mammetry: &mammetry
  <<: *contained
  build: { context: ., dockerfile: deploy/Dockerfile }
  init: true
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 40s # longer than MAMMETRY_DRAIN_SECONDS
  volumes: [/var/lib/mammetry, /tmp] # scratch space only

x-backend: &backend
  MAMMETRY_DATA: /var/lib/mammetry
  MAMMETRY_DATABASE_URL: postgresql://mammetry:${POSTGRES_PASSWORD:?run python3 deploy/make_secrets.py}@postgres:5432/mammetry
  MAMMETRY_BROKER_URL: redis://:${REDIS_PASSWORD:?run python3 deploy/make_secrets.py}@redis:6379/0
  MAMMETRY_S3_ENDPOINT: http://minio:9000
  MAMMETRY_S3_ACCESS_KEY: ${MAMMETRY_S3_ACCESS_KEY:?run python3 deploy/make_secrets.py}
  MAMMETRY_S3_SECRET_KEY: ${MAMMETRY_S3_SECRET_KEY:?run python3 deploy/make_secrets.py}
  # These are passed on if .env sets them.
  MAMMETRY_LOG_LEVEL:
  MAMMETRY_MAX_UPLOAD_MB:
  MAMMETRY_PUBLIC_URL:

services:
  api:
    <<: *mammetry
    command: [mammetry, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *backend
      MAMMETRY_TOKEN: ${MAMMETRY_TOKEN:?run python3 deploy/make_secrets.py}
      MAMMETRY_CONFIG: /etc/mammetry/site.toml
      MAMMETRY_TRUSTED_PROXY:
      MAMMETRY_RETENTION_DAYS:
      MAMMETRY_REJECTED_RETENTION_DAYS:
    configs: [{ source: site, target: /etc/mammetry/site.toml }]
    networks: [backend, outside]
    ports: ["127.0.0.1:${MAMMETRY_PORT:-8000}:8000"]
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
      minio: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *mammetry
    command: [mammetry, worker]
    environment:
      <<: *backend
      MAMMETRY_ALIVE_FILE: /var/lib/mammetry/alive
      MAMMETRY_SCORING_SLOTS:
      MAMMETRY_MATCHING_SLOTS:
    depends_on:
      api: { condition: service_healthy }
    healthcheck:
      test: [CMD, sh, -c, "find /var/lib/mammetry/alive -mmin -1 | grep -q ."]
      interval: 20s
      start_period: 60s

  # deploy/compose.dicom.yml opens this to the units. It needs [dicom] senders in the site file.
  dicom:
    <<: *mammetry
    profiles: [dicom]
    command: [mammetry, dicom, listen, --host, 0.0.0.0, --port, "11112"]
    environment:
      <<: *backend
      MAMMETRY_CONFIG: /etc/mammetry/site.toml
    configs: [{ source: site, target: /etc/mammetry/site.toml }]
    depends_on:
      api: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 11112)).close()"]
      interval: 20s
      start_period: 60s

  postgres:
    <<: *contained
    image: postgres:18
    command: [postgres, -h, 0.0.0.0, -p, "5432", -c, max_connections=300]
    environment:
      PGDATA: /var/lib/postgresql/18/docker
      POSTGRES_DB: mammetry
      POSTGRES_USER: mammetry
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, mammetry]
      interval: 5s
      start_period: 60s

  redis:
    <<: *contained
    image: redis:8
    command: [redis-server, --bind, 0.0.0.0, --port, "6379", --dir, /data, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, -e, -h, 127.0.0.1, -p, "6379", ping]
      interval: 5s

  minio:
    <<: *contained
    build: { context: deploy, dockerfile: minio.Dockerfile }
    command: [minio, server, /data, --address, "0.0.0.0:9000"]
    environment:
      MINIO_ROOT_USER: ${MAMMETRY_S3_ACCESS_KEY}
      MINIO_ROOT_PASSWORD: ${MAMMETRY_S3_SECRET_KEY}
      MINIO_BROWSER: "off"
      MINIO_CALLHOME_ENABLE: "off"
      MINIO_UPDATE: "off"
    cap_drop: [ALL]
    volumes: ["minio:/data"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9000/minio/health/cluster"]
      interval: 5s
      start_period: 30s

configs:
  site:
    file: ${MAMMETRY_SITE_FILE:-deploy/site.toml}

networks:
  backend:
    internal: true
  outside:

volumes:
  postgres:
  redis:
  minio:
