# Two replicas on PostgreSQL, behind nginx. See docs/deploy.md.
name: tallygate

x-tallygate: &tallygate
  build: ../..
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-job: &job
  <<: *tallygate
  healthcheck: {disable: true}

x-gateway: &gateway
  <<: *tallygate
  command: [serve, --host, 0.0.0.0, --json]
  restart: unless-stopped
  # Calls in progress get 30 seconds.
  stop_grace_period: 40s
  depends_on:
    migrate: {condition: service_completed_successfully}
  env_file: [{path: gateway.env, required: false}]
  environment:
    TALLYGATE_CONFIG: /etc/tallygate/tallygate.yaml
    TALLYGATE_DATABASE_URL: postgresql://tallygate_app@postgres/tallygate
    PGPASSWORD: ${APP_PASSWORD:?set it in .env}
  volumes:
    # The first replica to start makes the secrets here, and the other reads them.
    - home:/var/lib/tallygate
    - ./config:/etc/tallygate:ro
  networks: [outside, database]

services:
  gateway-1: *gateway
  gateway-2: *gateway

  nginx:
    image: nginx:stable
    # The config for replicas on a host, with their addresses here.
    command:
      - sh
      - -ec
      - |
        sed -E 's/127.0.0.1:8700/8700/; s/127.0.0.1:870([12])/gateway-\1:8700/' /etc/tallygate/nginx.conf >/tmp/nginx.conf
        exec nginx -c /tmp/nginx.conf -g 'daemon off;'
    restart: unless-stopped
    stop_grace_period: 40s
    cap_drop: [ALL]
    cap_add: [CHOWN, SETGID, SETUID]
    security_opt: ["no-new-privileges:true"]
    # It looks the names up only as it starts.
    depends_on:
      gateway-1: {condition: service_healthy, restart: true}
      gateway-2: {condition: service_healthy, restart: true}
    volumes: ["../nginx:/etc/tallygate:ro"]
    ports: ["127.0.0.1:8700:8700"]
    networks:
      outside: {}
      agents: {aliases: [tallygate]}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_DB: tallygate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      APP_PASSWORD: ${APP_PASSWORD:?set it in .env}
      RETENTION_PASSWORD: ${RETENTION_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
      - ./roles.sql:/docker-entrypoint-initdb.d/roles.sql:ro
    healthcheck:
      # By TCP, on which it does not listen until roles.sql has run.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      retries: 30
    networks: [database]

  migrate:
    <<: *job
    command: [database, setup-roles]
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      TALLYGATE_DATABASE_URL: postgresql://postgres@postgres/tallygate
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    # Mounted here first, so that the replicas do not race to set up a new volume.
    volumes: ["home:/var/lib/tallygate"]
    networks: [database]

  prune:
    <<: *job
    profiles: [retention]
    entrypoint: [tini, --, tallygate, database, prune]
    environment:
      TALLYGATE_DATABASE_URL: postgresql://tallygate_retention@postgres/tallygate
      PGPASSWORD: ${RETENTION_PASSWORD:?set it in .env}
    volumes: ["home:/var/lib/tallygate"]
    # It verifies against the exported checkpoints first.
    networks: [outside, database]

  redteam:
    <<: *job
    profiles: [redteam]
    entrypoint: [tini, --, tallygate, redteam, run]
    network_mode: none

networks:
  outside: {}
  database: {internal: true}
  # A container that is only on this network reaches the gateway at http://tallygate:8700, and not the internet.
  agents: {internal: true}

volumes:
  home: {}
  database: {}
