# ADMIN_TOKEN=... POSTGRES_PASSWORD=... docker compose up
services:
  outcry:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    ports:
      - '127.0.0.1:3000:3000'
    environment:
      ADMIN_TOKEN: ${ADMIN_TOKEN:?set ADMIN_TOKEN to a long random string}
      DATABASE_URL: postgres://outcry@postgres/outcry
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
      KAFKA_BROKERS: kafka:19092
    depends_on:
      postgres:
        condition: service_healthy
      kafka:
        condition: service_started

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: postgres -c shared_buffers=1GB -c max_wal_size=8GB
    environment:
      POSTGRES_USER: outcry
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U outcry
      interval: 2s
      retries: 30
    volumes:
      - postgres:/var/lib/postgresql/data

  kafka:
    image: apache/kafka:3.9.1
    restart: unless-stopped
    ports:
      - '127.0.0.1:9092:9092'
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://localhost:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: 'true'
      KAFKA_NUM_PARTITIONS: 6
      # Long enough for a new consumer to rebuild last month's statements.
      KAFKA_LOG_RETENTION_HOURS: 1488
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data

volumes:
  postgres:
  kafka:
