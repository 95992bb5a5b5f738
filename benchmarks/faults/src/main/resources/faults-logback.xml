<!-- Standard output is kept for telling the run that the process is ready. -->
<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level [%thread] %logger %msg%n</pattern>
    </encoder>
  </appender>
  <!-- Boot's default, so that the logs show what a user would see. -->
  <root level="INFO">
    <appender-ref ref="console"/>
  </root>
</configuration>
