# Crowdsite on one server, with HTTPS. docs/deployment.md says how to start it.
name: crowdsite

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-crowdsite: &crowdsite
  <<: *service
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  environment:
    CROWDSITE_URL: https://${CROWDSITE_HOST:?Fill in .env, from example.env}
    DATABASE_URL: postgres://crowdsite:${POSTGRES_PASSWORD:?Fill in .env, from example.env}@postgres/crowdsite
    REDIS_URL: redis://redis
    WEB_CONCURRENCY: ${WEB_CONCURRENCY:-2}
  volumes:
    - data:/data
  depends_on:
    upgrade:
      condition: service_completed_successfully
    redis:
      condition: service_started

services:
  upgrade:
    <<: *crowdsite
    command: crowdsite upgrade
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: *crowdsite
    command: gunicorn --config python:crowdsite.gunicorn --bind 0.0.0.0:8000
    healthcheck:
      test: python -c "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/')"
      interval: 30s

  scores:
    <<: *crowdsite
    command: celery --app crowdsite worker --queues scores --concurrency 2
    # Against the usual 1024, so that requests go first. Between containers, `nice` has no effect.
    cpu_shares: 128

  jobs:
    <<: *crowdsite
    command: celery --app crowdsite worker --queues jobs --concurrency 1
    cpu_shares: 128

  beat:
    <<: *crowdsite
    command: celery --app crowdsite beat

  postgres:
    <<: *service
    image: postgres:15
    # Its log would otherwise quote the rows and statements that fail.
    command: postgres -c log_error_verbosity=terse -c log_min_error_statement=panic
    shm_size: 256mb
    environment:
      POSTGRES_USER: crowdsite
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username crowdsite
      interval: 3s
      retries: 40

  redis:
    <<: *service
    image: redis:7
    # It holds nothing that the database cannot make again.
    command: redis-server --save "" --appendonly no

  proxy:
    <<: *service
    image: caddy:2
    environment:
      CROWDSITE_URL: https://${CROWDSITE_HOST}
      CROWDSITE_UPSTREAM: web:8000
    ports:
      - 80:80
      - 443:443
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

volumes:
  data:
  postgres:
  certificates:
