<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.outbox</groupId>
    <artifactId>outbox-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>benchmarks</artifactId>
  <packaging>pom</packaging>
  <description>Measures Outbox and its peers. Each system is a module, so that each has its own class path. Not published.</description>

  <properties>
    <unpublished>true</unpublished>
  </properties>

  <modules>
    <module>node</module>
    <module>server</module>
    <module>harness</module>
    <module>outbox</module>
    <module>debezium</module>
    <module>hand-written</module>
    <module>modulith</module>
    <module>namastack</module>
    <module>db-scheduler</module>
    <module>faults</module>
    <module>polling</module>
  </modules>

  <build>
    <plugins>
      <!-- The run script and the harness start each module's JVM from this file. -->
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>compile</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputFile>${project.build.directory}/classpath.txt</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
