<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%level %logger{30}: %msg%n</pattern>
    </encoder>
  </appender>
  <root level="error">
    <appender-ref ref="console"/>
  </root>
</configuration>
