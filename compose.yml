# Digestbot on PostgreSQL. Put POSTGRES_PASSWORD and any other settings in .env; see docs/installing.md.
name: digestbot

services:
  app:
    build: .
    env_file:
      - path: .env
        required: false
    environment:
      HOST: 0.0.0.0
      PORT: "3000"
      DATA_DIR: /data
      DATABASE_URL: postgresql://digestbot@database/digestbot
      # Apart from the address, so that it needs no escaping. In .env, put a value with $ or # in single quotes.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    ports:
      - "127.0.0.1:3000:3000" # a tunnel or a reverse proxy adds HTTPS
    volumes:
      - data:/data
    depends_on:
      database:
        condition: service_healthy
    stop_grace_period: 15s
    restart: unless-stopped

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: digestbot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: on its first start the image briefly runs a server that listens on the socket alone.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=digestbot"]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  data:
  database:
