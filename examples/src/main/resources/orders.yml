spring:
  application:
    name: orders
  datasource:
    url: jdbc:postgresql://localhost:5432/orders
    username: orders
  kafka:
    bootstrap-servers: localhost:9092
  # The table belongs to another program.
  flyway:
    enabled: false
outbox:
  capture:
    tables: public.orders
