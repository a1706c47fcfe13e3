weft:
  schema: gateway
  gateway:
    # admin-token-file has no default.
    admission-url: http://127.0.0.1:8081
    allocator-url: http://127.0.0.1:8083
    forecast-url: http://127.0.0.1:8082
    reply-timeout: 15s
    max-log-streams: 500
    requests-per-second: 2000
    refusals-per-second: 20
    audit-retention: 365d
    hosts-may-join: false
    inner-address: 127.0.0.1
  tls:
    addresses: 0.0.0.0
    port: 8443
  proxy:
    max-requests: 4000
    replica-wait: 10s
    # Only tests turn this off.
    on-bus: true

server:
  port: 8080
  tomcat:
    threads:
      # One for each log stream, proxied request and forwarded request, and 200 for everything else. They start when needed.
      max: 5700
    accept-count: 1024
    # Clients send these unescaped, and a replica gets its query as it was sent.
    relaxed-query-chars: "[,],|,{,},^"
    max-keep-alive-requests: -1

spring:
  autoconfigure:
    exclude:
      # Under `weft up` the other services' libraries are on the class path.
      - org.springframework.boot.data.autoconfigure.web.DataWebAutoConfiguration
      - org.springframework.boot.data.jpa.autoconfigure.DataJpaRepositoriesAutoConfiguration
      - org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration
      - org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration
      # Its error page would be appended to a log that breaks off.
      - org.springframework.boot.webmvc.autoconfigure.error.ErrorMvcAutoConfiguration
  datasource:
    hikari:
      minimum-idle: 1
      maximum-pool-size: 2
  flyway:
    # It has no outbox and keeps no offsets.
    locations: classpath:db/gateway
