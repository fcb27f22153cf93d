spring:
  application:
    name: orders
  lifecycle:
    timeout-per-shutdown-phase: 30s
  datasource:
    url: jdbc:postgresql://db:5432/shop
