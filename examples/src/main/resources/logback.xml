<!-- The broker shares the demo's JVM, and would drown its output. -->
<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%level %logger{20} %msg%n</pattern>
    </encoder>
  </appender>
  <logger name="io.outbox" level="WARN"/>
  <root level="ERROR">
    <appender-ref ref="console"/>
  </root>
</configuration>
