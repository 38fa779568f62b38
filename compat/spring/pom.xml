<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>redisson-queue</groupId>
  <artifactId>probe</artifactId>
  <version>0</version>
  <description>A Spring Boot service, on the versions that -Dboot.version and -Dredisson.version name.</description>

  <properties>
    <boot.version>3.5.6</boot.version>
    <redisson.version>3.52.0</redisson.version>
    <!-- Boot 2.3 cannot scan newer class files. -->
    <maven.compiler.release>11</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>${boot.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter</artifactId>
    </dependency>
    <dependency>
      <groupId>org.redisson</groupId>
      <artifactId>redisson-spring-boot-starter</artifactId>
      <version>${redisson.version}</version>
      <exclusions>
        <!-- It only slows each start. -->
        <exclusion>
          <groupId>org.springframework.boot</groupId>
          <artifactId>spring-boot-starter-actuator</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.lz4</groupId>
      <artifactId>lz4-java</artifactId>
      <version>1.8.0</version>
    </dependency>
  </dependencies>

  <profiles>
    <!-- Redisson 3 brings its own Jackson. Redisson 4 leaves that to the application. -->
    <profile>
      <id>redisson-4</id>
      <activation>
        <property>
          <name>redisson.major</name>
          <value>4</value>
        </property>
      </activation>
      <dependencies>
        <dependency>
          <groupId>tools.jackson.core</groupId>
          <artifactId>jackson-databind</artifactId>
        </dependency>
      </dependencies>
    </profile>
  </profiles>

  <build>
    <directory>${project.basedir}/target/${boot.version}-${redisson.version}</directory>
    <finalName>probe</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
        <configuration>
          <compilerArgs>
            <!-- Left out: warnings about the libraries' jars, which are not ours to mend. -->
            <arg>-Xlint:all,-classfile,-path,-processing</arg>
            <arg>-Werror</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-maven-plugin</artifactId>
        <version>${boot.version}</version>
        <executions>
          <execution>
            <goals>
              <goal>repackage</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
