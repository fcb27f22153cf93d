"""The nine files of one service of the fleet."""

from fleet import Service


def dockerfile(s: Service) -> str:
    return f"""\
FROM maven:3.9.9-eclipse-temurin-21 AS build
WORKDIR /src
# Dependencies get their own layer so that source edits do not refetch them.
COPY pom.xml .
RUN mvn -B -q dependency:go-offline
COPY src ./src
RUN mvn -B -q package -DskipTests \\
    && cp target/{s.name}-{s.version}.jar /src/app.jar

FROM {s.base_image}
LABEL org.opencontainers.image.title="{s.name}" \\
      org.opencontainers.image.version="{s.version}"
WORKDIR /app
COPY --from=build /src/app.jar /app/app.jar
ENV JAVA_OPTS="-XX:+ExitOnOutOfMemoryError"
USER 65532:65532
EXPOSE 8080
ENTRYPOINT {s.entrypoint}
"""


def pom(s: Service) -> str:
    boot = "org.springframework.boot"
    dependencies = "".join(
        f"""\
    <dependency>
      <groupId>{group}</groupId>
      <artifactId>{artifact}</artifactId>
      <scope>{scope}</scope>
    </dependency>
"""
        for group, artifact, scope in (
            (boot, "spring-boot-starter-web", "compile"),
            (boot, "spring-boot-starter-actuator", "compile"),
            (boot, "spring-boot-starter-jdbc", "compile"),
            ("io.micrometer", "micrometer-registry-prometheus", "runtime"),
            ("org.postgresql", "postgresql", "runtime"),
            (boot, "spring-boot-starter-test", "test"),
        )
    )
    return f"""\
<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>{boot}</groupId>
    <artifactId>spring-boot-starter-parent</artifactId>
    <version>{s.boot_version}</version>
    <relativePath/>
  </parent>
  <groupId>com.example</groupId>
  <artifactId>{s.name}</artifactId>
  <version>{s.version}</version>
  <properties>
    <java.version>21</java.version>
  </properties>
  <dependencies>
{dependencies}\
  </dependencies>
  <build>
    <plugins>
      <plugin>
        <groupId>{boot}</groupId>
        <artifactId>spring-boot-maven-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
"""


def application_yml(s: Service) -> str:
    phase_s = 10 if s.phase_in_configmap else s.phase_s
    return f"""\
server:
  port: 8080
  shutdown: graceful
  compression:
    enabled: true
spring:
  application:
    name: {s.name}
  lifecycle:
    timeout-per-shutdown-phase: {phase_s}s
  datasource:
    url: jdbc:postgresql://${{DB_HOST:localhost}}:5432/{s.package}
    username: ${{DB_USER:app}}
    password: ${{DB_PASSWORD}}
    hikari:
      maximum-pool-size: 10
      connection-timeout: 3000
management:
  endpoints:
    web:
      exposure:
        include: health,info,prometheus
  endpoint:
    health:
      probes:
        enabled: true
      group:
        liveness:
          include: {s.liveness_group}
logging:
  level:
    root: INFO
    com.example: ${{LOG_LEVEL:INFO}}
"""


def java_sources(s: Service) -> dict[str, str]:
    bodies = {
        "Application": """\
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

@SpringBootApplication
public class Application {
    public static void main(String[] args) {
        SpringApplication.run(Application.class, args);
    }
}
""",
        "ItemController": """\
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class ItemController {
    private final ItemRepository items;

    ItemController(ItemRepository items) {
        this.items = items;
    }

    @GetMapping("/items")
    List<String> list(@RequestParam(defaultValue = "20") int limit) {
        return items.newest(Math.min(limit, 100));
    }
}
""",
        "ItemRepository": """\
import java.util.List;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Repository;

@Repository
class ItemRepository {
    private final JdbcTemplate jdbc;

    ItemRepository(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    List<String> newest(int limit) {
        String sql = "select name from item order by created_at desc limit ?";
        return jdbc.queryForList(sql, String.class, limit);
    }
}
""",
    }
    header = f"package com.example.{s.package};\n\n"
    return {f"{name}.java": header + body for name, body in bodies.items()}


def metadata(s: Service) -> str:
    return f"""\
metadata:
  name: {s.name}
  namespace: {s.team}
  labels:
    app.kubernetes.io/name: {s.name}
    app.kubernetes.io/part-of: {s.team}"""


def deployment(s: Service) -> str:
    grace = "" if s.grace_s is None else f"      terminationGracePeriodSeconds: {s.grace_s}\n"
    if s.hook_command is None:
        action, argument = "sleep", f"seconds: {s.sleep_s}"
    else:
        action, argument = "exec", f"command: {s.hook_command}"
    return f"""\
apiVersion: apps/v1
kind: Deployment
{metadata(s)}
spec:
  replicas: {s.replicas}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: {s.name}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: {s.name}
    spec:
{grace}\
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: app
          image: registry.example.com/{s.team}/{s.name}:{s.version}
          ports:
            - name: http
              containerPort: 8080
          envFrom:
            - configMapRef:
                name: {s.name}
          env:
            - name: DB_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: {s.name}-db
                  key: password
          resources:
            requests:
              cpu: 250m
              memory: 512Mi
            limits:
              cpu: "1"
              memory: 768Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: ["ALL"]
          lifecycle:
            preStop:
              {action}:
                {argument}
          startupProbe:
            httpGet:
              path: /actuator/health/liveness
              port: http
            periodSeconds: 5
            failureThreshold: 30
          livenessProbe:
            httpGet:
              path: {s.liveness_path}
              port: http
            periodSeconds: 10
            failureThreshold: 3
          readinessProbe:
            httpGet:
              path: /actuator/health/readiness
              port: http
            periodSeconds: 5
            failureThreshold: 2
"""


def k8s_service(s: Service) -> str:
    return f"""\
apiVersion: v1
kind: Service
{metadata(s)}
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: {s.name}
  ports:
    - name: http
      port: 80
      targetPort: http
"""


def configmap(s: Service) -> str:
    text = f"""\
apiVersion: v1
kind: ConfigMap
{metadata(s)}
data:
  DB_HOST: postgres.{s.team}.svc
  LOG_LEVEL: INFO
  JAVA_TOOL_OPTIONS: -XX:MaxRAMPercentage=75
"""
    if s.phase_in_configmap:
        text += f"  SPRING_LIFECYCLE_TIMEOUTPERSHUTDOWNPHASE: {s.phase_s}s\n"
    return text


def render(s: Service) -> dict[str, str]:
    """Return the service's files, keyed by path relative to the repository root."""
    src, k8s = f"services/{s.name}", f"k8s/{s.name}"
    files = {
        f"{src}/Dockerfile": dockerfile(s),
        f"{src}/pom.xml": pom(s),
        f"{src}/src/main/resources/application.yml": application_yml(s),
        f"{k8s}/deployment.yaml": deployment(s),
        f"{k8s}/service.yaml": k8s_service(s),
        f"{k8s}/configmap.yaml": configmap(s),
    }
    for name, text in java_sources(s).items():
        files[f"{src}/src/main/java/com/example/{s.package}/{name}"] = text
    return files
