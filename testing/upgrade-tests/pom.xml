<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.outbox</groupId>
    <artifactId>outbox-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>upgrade-tests</artifactId>
  <description>Checks this build against the last release: its API and its stored data. Run by .ci/upgrade. Not published.</description>

  <properties>
    <unpublished>true</unpublished>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.outbox</groupId>
      <artifactId>outbox-spring-boot-starter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.outbox</groupId>
      <artifactId>outbox-capture</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.outbox</groupId>
      <artifactId>outbox-test</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.outbox</groupId>
      <artifactId>test-servers</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.github.siom79.japicmp</groupId>
      <artifactId>japicmp</artifactId>
      <version>0.27.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
