weft:
  executor:
    data: ${user.home}/.weft/executor
    pool: default
    stop-grace: 10s
    process-jobs: true
    scratch: scratch
    checkpoints: checkpoints
    log-limit: 256MB
    attempt-retention: 14d
    checkpoint-retention: 30d
    unused-checkpoint-retention: 180d

server:
  port: 8084
  tomcat:
    threads:
      min-spare: 2

spring:
  autoconfigure:
    # The executor has no database, but under `weft up` the other services' libraries are on its class path.
    exclude:
      - org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration
      - org.springframework.boot.jdbc.autoconfigure.DataSourceInitializationAutoConfiguration
      - org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration
      - org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration
      - org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration
      - org.springframework.boot.data.jpa.autoconfigure.DataJpaRepositoriesAutoConfiguration
      - org.springframework.boot.data.autoconfigure.web.DataWebAutoConfiguration
      - org.springframework.boot.flyway.autoconfigure.FlywayAutoConfiguration
      - org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration
      - org.springframework.boot.validation.autoconfigure.ValidationAutoConfiguration
      - org.springframework.boot.autoconfigure.aop.AopAutoConfiguration

logging:
  level:
    # At debug level it prints each request to the container engine, including secrets.
    com.github.dockerjava: warn
