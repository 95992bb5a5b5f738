# Outbox needs no settings of its own. The demo replaces these addresses with those of its embedded servers.
spring:
  application:
    name: shop
  datasource:
    url: jdbc:postgresql://localhost:5432/shop
    username: shop
  kafka:
    bootstrap-servers: localhost:9092
