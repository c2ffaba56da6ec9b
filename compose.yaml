# Settings and secrets come from .env: see docs/deployment.md.
name: reviewhub

x-reviewhub: &reviewhub
  build: .
  env_file: .env
  environment:
    REVIEWHUB_SECRET_KEY: ${REVIEWHUB_SECRET_KEY:?put one in .env, made with openssl rand -hex 32}
    REVIEWHUB_DATABASE_URL: postgresql://reviewhub@db/reviewhub
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?put one in .env, made with openssl rand -hex 32}
    REVIEWHUB_REDIS_URL: redis://redis:6379/0
    REVIEWHUB_LOG_EVENTS: ${REVIEWHUB_LOG_EVENTS:-yes}
  depends_on:
    db: {condition: service_healthy}
    redis: {condition: service_healthy}
  volumes: ["data:/data"]
  tmpfs: [/tmp]
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  init: true
  restart: unless-stopped
  stop_grace_period: 30s  # ReviewHub leaves by itself after 25.
  logging: &rotating {driver: local}  # It rotates, which the default driver does not.

services:
  web:
    <<: *reviewhub
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *reviewhub
    command: [reviewhub, worker]
    healthcheck:
      test: [CMD, reviewhub, health]
      interval: 60s
      timeout: 30s
      start_period: 60s

  db:
    image: postgres:17
    user: postgres
    environment:
      POSTGRES_USER: reviewhub
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256m
    healthcheck:
      # Over TCP, since the first start sets the database up on a server that listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, reviewhub]
      interval: 5s
      start_period: 60s
    restart: unless-stopped
    logging: *rotating

  redis:
    image: redis:7
    user: redis
    command: [redis-server, --save, ""]  # It holds only wake-ups.
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    restart: unless-stopped
    logging: *rotating

volumes:
  data:
  postgres:
