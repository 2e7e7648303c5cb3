# PostgreSQL, two servers and two workers. See docs/deployment.md.
name: saywell

x-saywell: &saywell
  build: .
  restart: unless-stopped
  # Time to finish the requests in hand.
  stop_grace_period: 70s
  depends_on:
    database:
      condition: service_healthy

x-settings: &settings
  SAYWELL_DATABASE_URL: postgresql://saywell@database/saywell
  # Apart from the URL, so that it may hold any character.
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD, for instance in .env}

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: saywell
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD, for instance in .env}
    command: ["postgres", "-c", "max_connections=200"]
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "saywell"]
      interval: 2s
      retries: 30

  server:
    <<: *saywell
    environment:
      <<: *settings
      SAYWELL_ADMIN_KEY: ${SAYWELL_ADMIN_KEY:?Set SAYWELL_ADMIN_KEY, for instance in .env}
      SAYWELL_RUN_JOBS: "false"
    ports:
      - 127.0.0.1:8000-8001:8000
    deploy:
      replicas: 2

  worker:
    <<: *saywell
    command: ["worker"]
    environment: *settings
    healthcheck:
      disable: true
    deploy:
      replicas: 2

volumes:
  database:
