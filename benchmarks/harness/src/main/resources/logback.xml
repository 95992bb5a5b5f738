<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%level %logger{20} %msg%n</pattern>
    </encoder>
  </appender>
  <!-- It logs an error for every new topic that it then retries; real failures reach us as exceptions. -->
  <logger name="org.apache.kafka.clients.admin" level="OFF"/>
  <root level="ERROR">
    <appender-ref ref="console"/>
  </root>
</configuration>
