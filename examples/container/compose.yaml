# EDGE_SPEC_HASS_TOKEN=your-token docker compose -f examples/container/compose.yaml up -d
services:
  edge-spec:
    build:
      context: ../..
      dockerfile: examples/container/Dockerfile
    command: ["--hass-api", "${HASS_API:-http://host.docker.internal:8123/api}"]
    environment:
      EDGE_SPEC_HASS_TOKEN: ${EDGE_SPEC_HASS_TOKEN:?Give a long-lived access token.}
    extra_hosts: ["host.docker.internal:host-gateway"]
    # Wyoming has no passwords. For a Home Assistant on another machine, set LISTEN to 0.0.0.0.
    ports: ["${LISTEN:-127.0.0.1}:10300:10300"]
    volumes: ["data:/data"]
    restart: unless-stopped
volumes:
  data:
