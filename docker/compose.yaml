name: hark

x-hark: &hark
  image: hark-record
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgresql://hark:${POSTGRES_PASSWORD:?Set it in docker/.env}@postgres/hark
    REDIS_URL: redis://redis
  volumes:
    - data:/data
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  web:
    <<: *hark
    pull_policy: build
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: [serve, --host, 0.0.0.0, --processes, "2"]
    ports:
      - 127.0.0.1:4275:4275

  worker:
    <<: *hark
    pull_policy: never # web builds it
    command: [worker]
    healthcheck:
      # The worker is well if no job has been left waiting.
      test:
        - CMD
        - python
        - -c
        - >-
          import django, os; os.environ["DJANGO_SETTINGS_MODULE"] = "hark.settings"; django.setup();
          from hark.server.core.jobs.health import check_health; assert check_health().oldest_wait_seconds < 120
      interval: 60s
      timeout: 30s
      start_period: 60s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: hark
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hark]
      interval: 5s
      retries: 12

  redis:
    image: redis:8
    restart: unless-stopped
    # Jobs are in PostgreSQL, so nothing here needs to be saved.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      retries: 12

volumes:
  data:
  postgres:
