name: peakmix

x-peakmix: &peakmix
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  env_file:
    - compose.env
    - path: peakmix.env
      required: false
  volumes: [data:/data, blobs:/blobs, "secrets:/secrets:ro"]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-worker: &worker
  <<: *peakmix
  command: [peakmix, worker]
  healthcheck:
    test: [CMD, peakmix, worker, --check]
    interval: 30s
    timeout: 15s
    start_period: 60s

services:
  api:
    <<: *peakmix
    command: [peakmix, api, --host, 0.0.0.0, --port, "8000"]
    ports: ["${PEAKMIX_PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/ready')"]
      interval: 10s
      timeout: 8s
      start_period: 30s

  worker: *worker

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build: { context: ., args: { TORCH: cu130 } }
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  # Makes the database's password on the first start, and keeps it in a volume.
  secrets:
    build: .
    command:
      - python
      - -c
      - |
        import pathlib, secrets
        file = pathlib.Path("/secrets/postgres")
        if not file.exists() or not file.read_text():
            file.write_text(secrets.token_hex(32))
    volumes: [secrets:/secrets]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: peakmix
      POSTGRES_PASSWORD_FILE: /secrets/postgres
    volumes: [postgres:/var/lib/postgresql/data, "secrets:/secrets:ro"]
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, peakmix]
      interval: 3s
      retries: 20

  # It carries only wake-up calls, so it need keep nothing.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 3s
      retries: 20

volumes:
  blobs:
  data:
  postgres:
  secrets:
