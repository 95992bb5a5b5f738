<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- No parent: whoever imports this would get the parent's versions of other libraries too. -->
  <groupId>io.outbox</groupId>
  <artifactId>outbox-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <description>The versions of Outbox's modules, and of nothing else.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.outbox</groupId>
        <artifactId>outbox-api</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.outbox</groupId>
        <artifactId>outbox-jdbc</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.outbox</groupId>
        <artifactId>outbox-relay-kafka</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.outbox</groupId>
        <artifactId>outbox-relay-rabbitmq</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.outbox</groupId>
        <artifactId>outbox-capture</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.outbox</groupId>
        <artifactId>outbox-spring-boot-autoconfigure</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.outbox</groupId>
        <artifactId>outbox-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.outbox</groupId>
        <artifactId>outbox-test</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <!-- So that spotless:apply, run from the root, finds its plugin here too. -->
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.12.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
