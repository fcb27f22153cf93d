//! Images that are somebody else's, so that no module here builds them.

use crate::syntax::image_name::ImageName;

/// Databases, caches and brokers, whose clients hold long connections and reconnect by themselves.
const DATA_STORES: &str = "postgres postgresql postgis pgvector timescaledb mysql mysql-server mariadb percona mongo mongodb \
    redis redis-stack redis-stack-server valkey keydb dragonfly memcached cassandra scylla couchdb couchbase neo4j influxdb \
    clickhouse-server cockroach elasticsearch opensearch solr meilisearch qdrant weaviate etcd zookeeper cp-zookeeper kafka \
    cp-kafka cp-server redpanda rabbitmq activemq activemq-classic activemq-artemis nats nats-streaming pulsar rocketmq mosquitto \
    eclipse-mosquitto emqx minio dynamodb-local documentdb-local azure-sql-edge hazelcast";

/// Containers that work beside an app and take none of its requests.
const HELPERS: &str = "cloud-sql-proxy gce-proxy cloudsql-proxy alloydb-auth-proxy pgbouncer proxysql proxyv2 fluent-bit fluentd \
    filebeat promtail vector opentelemetry-collector opentelemetry-collector-contrib aws-otel-collector jaeger-agent \
    configmap-reload k8s-sidecar git-sync daprd vault busybox kube-rbac-proxy";

const REVERSE_PROXIES: &str =
    "nginx nginx-unprivileged openresty envoy haproxy oauth2-proxy caddy traefik httpd";

const OTHER_OFFICIAL: &str = "alpine ubuntu debian centos nginx httpd haproxy traefik caddy node python golang ruby php openjdk \
    eclipse-temurin amazoncorretto tomcat wordpress ghost registry consul sonarqube jenkins kibana logstash adminer phpmyadmin \
    mongo-express telegraf kong";

const PUBLISHERS: &str = "bitnami/ bitnamilegacy/ grafana/ prom/ jaegertracing/ openzipkin/ otel/ confluentinc/ hashicorp/ \
    envoyproxy/ istio/ curlimages/ nginxinc/ nacos/ getmeili/ mailhog/ axllent/ dpage/ keycloak/ jboss/ debezium/ fluent/ \
    localstack/ wiremock/ provectuslabs/ obsidiandynamics/ wurstmeister/ jhipster/ amazon/ datadog/ registry.k8s.io/ k8s.gcr.io/ \
    docker.elastic.co/ mcr.microsoft.com/ cgr.dev/ gcr.io/distroless/ gcr.io/cloud-sql-connectors/ gcr.io/cloudsql-docker/ \
    gcr.io/istio-release/ quay.io/keycloak/ quay.io/prometheus quay.io/strimzi/ quay.io/debezium/ quay.io/jetstack/ \
    quay.io/oauth2-proxy/ quay.io/argoproj/ quay.io/apicurio/ registry.redhat.io/ registry.access.redhat.com/";

fn listed(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|own| own == name)
}

pub fn is_data_store(image: &str) -> bool {
    let name = ImageName::new(image);
    // Red Hat's images carry the version in their name, as in `postgresql-15`.
    let bare = name
        .last_name()
        .split_once('-')
        .filter(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()))
        .map(|(bare, _)| bare);
    listed(DATA_STORES, bare.unwrap_or(name.last_name())) || name.written.contains("mssql")
}

pub fn is_helper(image: &str) -> bool {
    let name = ImageName::new(image).last_name();
    listed(HELPERS, name) || name.ends_with("exporter")
}

pub fn is_reverse_proxy(image: &str) -> bool {
    listed(REVERSE_PROXIES, ImageName::new(image).last_name())
}

pub fn is_public(image: &str) -> bool {
    let repository = ImageName::new(image).repository();
    listed(OTHER_OFFICIAL, repository)
        || listed(DATA_STORES, repository)
        || listed(HELPERS, repository)
        || PUBLISHERS
            .split_ascii_whitespace()
            .any(|publisher| repository.starts_with(publisher))
}
