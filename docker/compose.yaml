# A server with bots: docker compose -f docker/compose.yaml up, then open http://127.0.0.1:7780/
name: lockstep

x-container: &container
  image: lockstep
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  server:
    <<: *container
    build:
      context: ..
      dockerfile: docker/Dockerfile
    # This server has no join key, so it is published on loopback only.
    ports:
      - 127.0.0.1:7777:7777/udp
      - 127.0.0.1:7780:7780/tcp
    volumes:
      - data:/data
    tmpfs: [/tmp]
    restart: unless-stopped
    stop_grace_period: 15s # Longer than the server's drain.

  bots:
    <<: *container
    pull_policy: never
    entrypoint: [lockstep-client]
    command: [bots, "server:7777", --count, "8"]
    healthcheck:
      disable: true
    depends_on:
      server:
        condition: service_healthy

volumes:
  data:
