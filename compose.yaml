# POSTGRES_PASSWORD=... docker compose up --scale worker=2
x-agentrun: &agentrun
  build: .
  restart: unless-stopped
  stop_grace_period: 30s  # calls in flight get 20
  volumes: ["keys:/data"]
  environment:
    DATABASE_URL: postgres://agentrun@database/agentrun
    PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    AGENTRUN_PUBLIC_URL: ${AGENTRUN_PUBLIC_URL:-http://localhost:8000}
  depends_on:
    database:
      condition: service_healthy

services:
  web:
    <<: *agentrun
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
  worker:
    <<: *agentrun
    command: [worker]
  database:
    image: postgres:15
    command: [postgres, -c, max_connections=300]
    restart: unless-stopped
    volumes: ["database:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: agentrun
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, agentrun]
      interval: 2s
      retries: 30

volumes:
  keys:
  database:
