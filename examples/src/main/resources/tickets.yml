spring:
  application:
    name: tickets
  datasource:
    url: jdbc:postgresql://localhost:5432/tickets
    username: tickets
  flyway:
    locations: classpath:db/tickets
outbox:
  local-topics: "*"
  capture:
    tables: public.ticket
    exclude-columns: public.ticket.email
    # Tombstones are only needed for Kafka log compaction.
    tombstones: false
