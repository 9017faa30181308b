# From the repository's root, beside .env: docker compose -f infra/container/compose.yaml up -d
name: groundwell

services:
  groundwell:
    build:
      context: ../..
      dockerfile: infra/container/Dockerfile
    env_file: ../../.env
    environment:
      PORT: "8000"
    # Only this machine can connect. Put a proxy with TLS in front, since requests carry tokens.
    ports: ["127.0.0.1:8000:8000"]
    # Keeps the local embedding model between containers.
    volumes: ["home:/home/groundwell"]
    restart: unless-stopped

volumes:
  home:
