databaseChangeLog:
  - include:
      file: io/outbox/jdbc/liquibase.xml
