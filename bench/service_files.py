"""The nine files of one service of the fleet."""

from dataclasses import dataclass

from fleet import Service

BOOT_GROUP = "org.springframework.boot"


@dataclass(frozen=True)
class Dependency:
    """A Maven dependency whose version the parent POM manages."""

    group: str
    artifact: str
    scope: str = "compile"

    def xml(self) -> str:
        return f"""\
    <dependency>
      <groupId>{self.group}</groupId>
      <artifactId>{self.artifact}</artifactId>
      <scope>{self.scope}</scope>
    </dependency>
"""


DEPENDENCIES = (
    Dependency(BOOT_GROUP, "spring-boot-starter-web"),
    Dependency(BOOT_GROUP, "spring-boot-starter-actuator"),
    Dependency(BOOT_GROUP, "spring-boot-starter-jdbc"),
    Dependency("io.micrometer", "micrometer-registry-prometheus", scope="runtime"),
    Dependency("org.postgresql", "postgresql", scope="runtime"),
    Dependency(BOOT_GROUP, "spring-boot-starter-test", scope="test"),
)


def dockerfile(service: Service) -> str:
    return f"""\
FROM maven:3.9.9-eclipse-temurin-21 AS build
WORKDIR /src
# Dependencies get their own layer so that source edits do not refetch them.
COPY pom.xml .
RUN mvn -B -q dependency:go-offline
COPY src ./src
RUN mvn -B -q package -DskipTests \\
    && cp target/{service.name}-{service.version}.jar /src/app.jar

FROM {service.base_image}
LABEL org.opencontainers.image.title="{service.name}" \\
      org.opencontainers.image.version="{service.version}"
WORKDIR /app
COPY --from=build /src/app.jar /app/app.jar
ENV JAVA_OPTS="-XX:+ExitOnOutOfMemoryError"
USER 65532:65532
EXPOSE 8080
ENTRYPOINT {service.entrypoint}
"""


def pom(service: Service) -> str:
    dependencies = "".join(dependency.xml() for dependency in DEPENDENCIES)
    return f"""\
<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>{BOOT_GROUP}</groupId>
    <artifactId>spring-boot-starter-parent</artifactId>
    <version>{service.boot_version}</version>
    <relativePath/>
  </parent>
  <groupId>com.example</groupId>
  <artifactId>{service.name}</artifactId>
  <version>{service.version}</version>
  <properties>
    <java.version>21</java.version>
  </properties>
  <dependencies>
{dependencies}\
  </dependencies>
  <build>
    <plugins>
      <plugin>
        <groupId>{BOOT_GROUP}</groupId>
        <artifactId>spring-boot-maven-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
"""


def application_yml(service: Service) -> str:
    # The ConfigMap overrides this value, so a linter that misses it gets a wrong sum.
    phase_s = 10 if service.phase_in_configmap else service.phase_s
    return f"""\
server:
  port: 8080
  shutdown: graceful
  compression:
    enabled: true
spring:
  application:
    name: {service.name}
  lifecycle:
    timeout-per-shutdown-phase: {phase_s}s
  datasource:
    url: jdbc:postgresql://${{DB_HOST:localhost}}:5432/{service.package}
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
          include: {service.liveness_group}
logging:
  level:
    root: INFO
    com.example: ${{LOG_LEVEL:INFO}}
"""


def java_sources(service: Service) -> dict[str, str]:
    """The text of the service's classes, by file name."""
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
    header = f"package com.example.{service.package};\n\n"
    return {f"{name}.java": header + body for name, body in bodies.items()}


def metadata(service: Service) -> str:
    """The `metadata` block that all of the service's objects share."""
    return f"""\
metadata:
  name: {service.name}
  namespace: {service.team}
  labels:
    app.kubernetes.io/name: {service.name}
    app.kubernetes.io/part-of: {service.team}"""


def deployment(service: Service) -> str:
    grace = ""
    if service.grace_s is not None:
        grace = f"      terminationGracePeriodSeconds: {service.grace_s}\n"

    if service.hook_command is None:
        action = "sleep"
        argument = f"seconds: {service.sleep_s}"
    else:
        action = "exec"
        argument = f"command: {service.hook_command}"

    return f"""\
apiVersion: apps/v1
kind: Deployment
{metadata(service)}
spec:
  replicas: {service.replicas}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: {service.name}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: {service.name}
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
          image: registry.example.com/{service.team}/{service.name}:{service.version}
          ports:
            - name: http
              containerPort: 8080
          envFrom:
            - configMapRef:
                name: {service.name}
          env:
            - name: DB_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: {service.name}-db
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
              path: {service.liveness_path}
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


def k8s_service(service: Service) -> str:
    return f"""\
apiVersion: v1
kind: Service
{metadata(service)}
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: {service.name}
  ports:
    - name: http
      port: 80
      targetPort: http
"""


def configmap(service: Service) -> str:
    text = f"""\
apiVersion: v1
kind: ConfigMap
{metadata(service)}
data:
  DB_HOST: postgres.{service.team}.svc
  LOG_LEVEL: INFO
  JAVA_TOOL_OPTIONS: -XX:MaxRAMPercentage=75
"""
    if service.phase_in_configmap:
        text += f"  SPRING_LIFECYCLE_TIMEOUTPERSHUTDOWNPHASE: {service.phase_s}s\n"
    return text


def render(service: Service) -> dict[str, str]:
    """The service's files, by path from the root of the repository."""
    src = f"services/{service.name}"
    k8s = f"k8s/{service.name}"
    files = {
        f"{src}/Dockerfile": dockerfile(service),
        f"{src}/pom.xml": pom(service),
        f"{src}/src/main/resources/application.yml": application_yml(service),
        f"{k8s}/deployment.yaml": deployment(service),
        f"{k8s}/service.yaml": k8s_service(service),
        f"{k8s}/configmap.yaml": configmap(service),
    }
    for name, text in java_sources(service).items():
        files[f"{src}/src/main/java/com/example/{service.package}/{name}"] = text
    return files
