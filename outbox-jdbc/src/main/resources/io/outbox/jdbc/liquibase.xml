<?xml version="1.0" encoding="UTF-8"?>
<databaseChangeLog xmlns="http://www.liquibase.org/xml/ns/dbchangelog" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
                   xsi:schemaLocation="http://www.liquibase.org/xml/ns/dbchangelog
                                       http://www.liquibase.org/xml/ns/dbchangelog/dbchangelog-latest.xsd">

  <!-- The first definition of a property wins, so the including changelog can set it. -->
  <property name="outboxSchemaName" value=""/>

  <!-- It runs on every update, so that a new version of the library applies its migrations. -->
  <changeSet id="migrate" author="outbox" runAlways="true">
    <customChange class="io.outbox.jdbc.internal.liquibase.OutboxMigrationChange">
      <param name="schemaName" value="${outboxSchemaName}"/>
    </customChange>
  </changeSet>
</databaseChangeLog>
