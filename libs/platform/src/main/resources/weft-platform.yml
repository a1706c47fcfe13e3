# Settings that all five services share. Each service's own weft-NAME.yml is read after this file.
weft:
  kafka: 127.0.0.1:9092
  database:
    url: jdbc:postgresql://127.0.0.1:5432/weft
    user: weft
    password: ""

server:
  address: 127.0.0.1
  shutdown: immediate

spring:
  kafka:
    bootstrap-servers: ${weft.kafka}
    admin:
      fail-fast: true
    producer:
      acks: all
      properties:
        linger.ms: 0
        max.block.ms: 5000
        # A topic that was just created may refuse a first batch and take the second. The first would
        # then be out of order for good, and block its partition until the delivery timed out.
        max.in.flight.requests.per.connection: 1
        # Equal to the topics' own limit, which BusSetup explains.
        max.request.size: 20971520
        enable.metrics.push: false
    consumer:
      enable-auto-commit: false
      auto-offset-reset: earliest
      properties:
        allow.auto.create.topics: false
        enable.metrics.push: false
  datasource:
    url: ${weft.database.url}
    username: ${weft.database.user}
    password: ${weft.database.password}
    hikari:
      schema: ${weft.schema:}
      minimum-idle: 2
      connection-timeout: 5000
      data-source-properties:
        # In seconds. A database's machine that dies while a statement runs closes no connection.
        socketTimeout: 60
      # A frozen service must not keep the locks that its successor needs.
      # A statement keeps the plan that it got while its table was small, and a burst outgrows that long before
      # the next analyze. So an index is used wherever there is one, and the cost that this gives other scans
      # must not start the compiler.
      connection-init-sql: >-
        set idle_in_transaction_session_timeout = '${frozen-transaction-limit:15s}';
        set enable_seqscan = off; set jit = off
  flyway:
    # Connections of its own, since a migration may take any time.
    url: ${spring.datasource.url}
    user: ${spring.datasource.username}
    password: ${spring.datasource.password}
    schemas: ${weft.schema:}
    locations: classpath:db/platform,classpath:db/${weft.schema:}
  jpa:
    open-in-view: false
    properties:
      hibernate.jdbc.batch_size: 100
  mvc:
    formcontent:
      filter:
        # `curl -d` calls JSON a form, and this filter would eat the body of such a PUT.
        enabled: false
    servlet:
      load-on-startup: 1
  servlet:
    multipart:
      enabled: false

management:
  # Spring's own indicators wait for the database, and their details name paths. Weft's say only what anyone may read.
  health:
    defaults:
      enabled: false
  endpoint:
    health:
      show-details: always
  metrics:
    enable:
      # Kafka's clients have a thousand series. The inbox reports its own lag.
      kafka: false
      spring: false
      executor: false
      tomcat: false
  observations:
    http:
      server:
        requests:
          name: weft.http.requests

logging:
  level:
    org.apache.kafka: warn
