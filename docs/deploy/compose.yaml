name: gate

x-hardened: &hardened
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

services:
  server:
    <<: *hardened
    image: gate
    build:
      context: ../..
      dockerfile: docs/deploy/Dockerfile
    # The server admits runs until nine tenths of mem_limit are reserved: four at once with these limits.
    command: [serve, --state=/var/lib/gate, --listen=:8750, --memory=512MiB, --tmp=256MiB]
    environment:
      GATE_DATABASE_URL: postgres://gate@database/gate?sslmode=disable
      PGPASSWORD: ${GATE_DATABASE_PASSWORD:?set it to a long random text}
    ports: ["127.0.0.1:8750:8750"]
    networks: [clients, database]
    volumes: ["state:/var/lib/gate"]
    tmpfs:
      - /tmp:size=2g,exec
      - /var/cache/gate:size=64m,uid=10001,gid=10001,mode=700
    mem_limit: 4g
    memswap_limit: 4g
    cpus: ${GATE_CPUS:-2}
    pids_limit: 2048
    # Runs get --timeout plus 10 s to finish.
    stop_grace_period: 1m
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8750/healthz')"]
      interval: 30s
      start_period: 5m
    depends_on:
      database:
        condition: service_healthy

  database:
    <<: *hardened
    image: postgres:17
    user: postgres
    environment:
      POSTGRES_USER: gate
      POSTGRES_PASSWORD: ${GATE_DATABASE_PASSWORD:?set it to a long random text}
    networks: [database]
    volumes: ["database:/var/lib/postgresql/data"]
    tmpfs: [/tmp, "/var/run/postgresql:mode=1777"]
    mem_limit: 1g
    memswap_limit: 1g
    cpus: 1
    pids_limit: 256
    healthcheck:
      # Over TCP, since the server that fills a new volume answers on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=gate]
      interval: 10s
      start_period: 5m

networks:
  clients:
  database:
    internal: true

volumes:
  state:
  database:
