<!-- A command's standard output is its result, so nothing is logged there. Libraries log only if logging.level is set. -->
<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%level %logger: %message%n</pattern>
    </encoder>
  </appender>
  <root level="OFF">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
