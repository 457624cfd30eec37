# Kibun on Kafka and PostgreSQL, on one machine. docs/operations.md explains it.
name: kibun

x-environment: &environment
  KIBUN_KAFKA: kafka:9092
  KIBUN_DATABASE: postgresql://kibun@postgres/kibun
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in a file named .env}
  KIBUN_LOG_FORMAT: json

x-kibun: &kibun
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 1m
  environment: *environment
  env_file:
    - path: kibun.env
      required: false
  depends_on:
    kafka: { condition: service_healthy }
    postgres: { condition: service_healthy }

x-daemon: &daemon
  <<: *kibun
  environment:
    <<: *environment
    KIBUN_METRICS_HOST: 0.0.0.0
    KIBUN_METRICS_PORT: "9464"
  healthcheck:
    test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:9464/health')"]
    start_period: 30s

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # With one broker there is no replica, so an acknowledgement must mean that the post is on disk.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: "1"
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      start_period: 1m

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: kibun
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, kibun]
      start_period: 30s

  ingest:
    <<: *daemon
    command: [ingest, bluesky]

  consume:
    <<: *daemon
    command: [consume]

  trainer:
    <<: *kibun
    build:
      context: .
      args:
        EXTRAS: postgres,train
    command: [train, --every, 24h]

  dashboard:
    <<: *kibun
    command: [dashboard]
    environment:
      <<: *environment
      KIBUN_HOST: 0.0.0.0
      # Docker publishes the port on loopback only. Remove this line before publishing it more widely.
      KIBUN_AUTHENTICATING_PROXY: "true"
    ports:
      - 127.0.0.1:8501:8501

volumes:
  kafka:
  postgres:
