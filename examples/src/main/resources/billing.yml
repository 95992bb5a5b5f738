spring:
  application:
    name: billing
  datasource:
    url: jdbc:postgresql://localhost:5432/billing
    username: billing
  flyway:
    locations: classpath:db/billing
  kafka:
    bootstrap-servers: localhost:9092
    consumer:
      auto-offset-reset: earliest
