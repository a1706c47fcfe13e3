weft:
  schema: forecast

server:
  port: 8082

spring:
  autoconfigure:
    exclude:
      # Under `weft up` the other services' libraries are on the class path, and this service has no entity.
      - org.springframework.boot.data.autoconfigure.web.DataWebAutoConfiguration
      - org.springframework.boot.data.jpa.autoconfigure.DataJpaRepositoriesAutoConfiguration
      - org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration
