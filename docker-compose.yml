# Weft on pretend GPUs, with Prometheus and Grafana. docs/compose.md says how to use it.
name: weft

x-build: &build
  context: .
  dockerfile: ops/Dockerfile

x-checks: &checks
  interval: 5s
  timeout: 10s
  retries: 5
  start_period: 3m

x-logging: &logging
  driver: json-file
  options: { max-size: 20m, max-file: "5" }

x-weft: &weft
  restart: unless-stopped
  logging: *logging
  depends_on:
    keys: { condition: service_completed_successfully }
    kafka: { condition: service_healthy }
    postgres: { condition: service_healthy }

x-settings: &settings
  # The container's own addresses. Only what is under `ports` is published.
  SERVER_ADDRESS: 0.0.0.0
  WEFT_KAFKA: kafka:9092
  WEFT_KAFKA_CONFIG_FILE: /run/keys/kafka/client.properties
  WEFT_INNER_TOKEN_FILE: /run/keys/inner/inner.token
  WEFT_METRICS_TOKEN_FILE: /run/keys/metrics/metrics.token

x-stateful-settings: &stateful
  <<: *settings
  WEFT_DATABASE_URL: jdbc:postgresql://postgres:5432/weft
  WEFT_DATABASE_USER: weft
  WEFT_DATABASE_PASSWORD_FILE: &database-password /run/keys/database/password

services:
  gateway:
    <<: *weft
    build:
      <<: *build
      args: { MODULE: api-gateway }
    environment:
      <<: *stateful
      SERVER_PORT: "8080"
      WEFT_GATEWAY_ADMIN_TOKEN_FILE: /run/keys/gateway/admin.token
      WEFT_GATEWAY_ADMISSION_URL: http://admission:8081
      WEFT_GATEWAY_FORECAST_URL: http://forecast:8082
      WEFT_GATEWAY_ALLOCATOR_URL: http://allocator:8083
      WEFT_GATEWAY_HOSTS_MAY_JOIN: "true"
      WEFT_GATEWAY_INNER_ADDRESS: gateway
    volumes:
      - gateway-keys:/run/keys/gateway:ro
      - &database-keys database-keys:/run/keys/database:ro
      - &inner-keys inner-keys:/run/keys/inner:ro
      - &kafka-keys kafka-keys:/run/keys/kafka:ro
      - &metrics-keys metrics-keys:/run/keys/metrics:ro
    ports:
      - 127.0.0.1:${WEFT_API_PORT:-8080}:8080
    healthcheck:
      <<: *checks
      test: [CMD, curl, -fsS, "http://127.0.0.1:8080/actuator/health"]

  admission:
    <<: *weft
    build:
      <<: *build
      args: { MODULE: admission-service }
    environment:
      <<: *stateful
      SERVER_PORT: "8081"
      WEFT_ADMISSION_FORECAST_URL: http://forecast:8082
      WEFT_ADMISSION_ALLOCATOR_URL: http://allocator:8083
      WEFT_ADMISSION_SECRETS_KEY_FILE: /run/keys/admission/secrets.key
    volumes: ["admission-keys:/run/keys/admission:ro", *database-keys, *inner-keys, *kafka-keys, *metrics-keys]
    healthcheck:
      <<: *checks
      test: [CMD, curl, -fsS, "http://127.0.0.1:8081/actuator/health"]

  forecast:
    <<: *weft
    build:
      <<: *build
      args: { MODULE: forecast-service }
    environment:
      <<: *stateful
      SERVER_PORT: "8082"
    volumes: [*database-keys, *inner-keys, *kafka-keys, *metrics-keys]
    healthcheck:
      <<: *checks
      test: [CMD, curl, -fsS, "http://127.0.0.1:8082/actuator/health"]

  allocator:
    <<: *weft
    build:
      <<: *build
      args: { MODULE: allocator-service }
    environment:
      <<: *stateful
      SERVER_PORT: "8083"
    volumes: [*database-keys, *inner-keys, *kafka-keys, *metrics-keys]
    healthcheck:
      <<: *checks
      test: [CMD, curl, -fsS, "http://127.0.0.1:8083/actuator/health"]

  executor:
    <<: *weft
    build:
      <<: *build
      args: { MODULE: executor-service }
    environment:
      <<: *settings
      SERVER_PORT: "8084"
      WEFT_EXECUTOR_DATA: /var/lib/weft/executor
      WEFT_EXECUTOR_URL: http://executor:8084
      WEFT_EXECUTOR_ADMISSION_URL: http://admission:8081
      WEFT_EXECUTOR_CONTAINERS_ENGINE: "off"
      # The broker's side of the login lies beside the client's.
      WEFT_EXECUTOR_HIDDEN_PATHS: /run/keys/kafka
      WEFT_EXECUTOR_PRETEND_HOSTS: ${WEFT_HOSTS:-2}
      WEFT_EXECUTOR_PRETEND_GPUS: ${WEFT_GPUS_PER_HOST:-8}
    volumes: ["executor:/var/lib/weft", *inner-keys, *kafka-keys, *metrics-keys]
    # For the jobs' sandboxes. Docker's defaults forbid both namespaces and mounts. No job keeps these capabilities.
    # SYS_PTRACE shows the executor which sockets a job holds, so that it can forward the job's ports.
    user: root
    cap_add: [SYS_ADMIN, SYS_PTRACE]
    security_opt: [apparmor=unconfined]
    # Jobs are processes in this container, and something must reap those that they leave.
    init: true
    shm_size: 1g
    healthcheck:
      <<: *checks
      test: [CMD, curl, -fsS, "http://127.0.0.1:8084/actuator/health"]

  keys:
    image: &postgres-image postgres:18.1
    entrypoint: [sh, /opt/make-keys.sh]
    command:
      - /run/keys/gateway/admin.token
      - /run/keys/metrics/metrics.token
      - /run/keys/admission/secrets.key
      - /run/keys/database/password
      - /run/keys/inner/inner.token
      - /run/keys/kafka/client.properties
    network_mode: none
    volumes:
      - ./ops/make-keys.sh:/opt/make-keys.sh:ro
      - gateway-keys:/run/keys/gateway
      - metrics-keys:/run/keys/metrics
      - admission-keys:/run/keys/admission
      - database-keys:/run/keys/database
      - inner-keys:/run/keys/inner
      - kafka-keys:/run/keys/kafka

  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    depends_on:
      keys: { condition: service_completed_successfully }
    logging: *logging
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: BROKER://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: BROKER://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: BROKER:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: BROKER
      KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
      KAFKA_SASL_MECHANISM_INTER_BROKER_PROTOCOL: PLAIN
      KAFKA_SASL_MECHANISM_CONTROLLER_PROTOCOL: PLAIN
      KAFKA_OPTS: -Djava.security.auth.login.config=/run/keys/kafka/broker.conf
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      # Consumers keep their offsets in PostgreSQL, so a lone broker must not lose what it has acknowledged.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: "1"
    volumes:
      - kafka:/var/lib/kafka/data
      - *kafka-keys
    healthcheck:
      <<: *checks
      # The broker's own tools would start a JVM for each check.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/9092"]

  postgres:
    image: *postgres-image
    restart: unless-stopped
    depends_on:
      keys: { condition: service_completed_successfully }
    logging: *logging
    environment:
      POSTGRES_DB: weft
      POSTGRES_USER: weft
      POSTGRES_PASSWORD_FILE: *database-password
    volumes:
      - postgres:/var/lib/postgresql
      - *database-keys
    healthcheck:
      <<: *checks
      # Over TCP, since the server that sets up a new volume answers on the local socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, weft]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    logging: *logging
    depends_on:
      keys: { condition: service_completed_successfully }
    volumes:
      - ./ops/prometheus:/etc/prometheus:ro
      - *metrics-keys
      - prometheus:/prometheus
    ports:
      - 127.0.0.1:${WEFT_PROMETHEUS_PORT:-9090}:9090
    healthcheck:
      <<: *checks
      test: [CMD, wget, -qO-, "http://127.0.0.1:9090/-/ready"]

  grafana:
    image: grafana/grafana:12.2.0
    restart: unless-stopped
    logging: *logging
    depends_on:
      prometheus: { condition: service_healthy }
    environment:
      # Anyone who reaches it may look, and there is no account with a known password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/overview.json
    volumes:
      - ./ops/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./ops/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports:
      - 127.0.0.1:${WEFT_GRAFANA_PORT:-3000}:3000
    healthcheck:
      <<: *checks
      test: [CMD, wget, -qO-, "http://127.0.0.1:3000/api/health"]

volumes:
  admission-keys:
  database-keys:
  executor:
  gateway-keys:
  grafana:
  inner-keys:
  kafka:
  kafka-keys:
  metrics-keys:
  postgres:
  prometheus:
