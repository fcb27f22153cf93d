//! Checks which forms count as secrets, and that ordinary files have none.

use crate::source::mask_secrets;

#[track_caller]
fn assert_masked(text: &str) {
    let masked = mask_secrets(text);

    assert!(!masked.contains("hunter2"), "{masked}");
    assert_eq!(masked.len(), text.len(), "{masked}");
}

#[test]
fn credentials_are_masked_in_place() {
    for line in [
        "java -Dspring.datasource.password=hunter2 -jar app.jar",
        "  password: my hunter2 words",
        r#"["java", "--db-password", "hunter2"]"#,
        r#"{"server":{"shutdown":"immediate"},"db":{"password":"hunter2"}}"#,
        r#""{\"secret\": \"a hunter2\"}""#,
        "- {name: API_TOKEN, value: hunter2}",
        "- name: DB_PASS\n  value: hunter2",
        "url: jdbc:postgresql://shop:hun@ter2hunter2@db/shop",
        "-Djavax.net.ssl.keyStorePass=hunter2",
        "keytool -storepass hunter2",
        "DBPASS=hunter2 java",
        "db.password=my hunter2",
        "spring.redis.auth hunter2",
        "db: {password: my hunter2, a: b}",
        "pass: @hunter2",
        "<flyway.password>hunter2</flyway.password>",
        r#""--db.password", "hunter2""#,
        "java --password \\\n  hunter2",
        "- value: hunter2\n  name: DB_PASSWORD",
        "- name: DB_PASSWORD\n\n \n\n  value: hunter2",
        "- value: hunter2\r\n\r\n\r\n\r\n  name: DB_PASSWORD",
        "password: |\n  one\n  hunter2\n",
        "https://hunter2@example.com/a.git",
        r#"{"kind":"Secret","data":{"k":"hunter2"}}"#,
        "shop:hunter2@tcp(db:3306)/shop",
        "jdbc:oracle:thin:scott/hunter2@db:1521/shop",
        "curl -H 'Authorization: Basic hunter2' localhost",
        "curl -s -u admin:hunter2 localhost",
        "curl -X POST \\\n  -u admin:hunter2 \\\n  localhost",
        "- curl\n- -s\n- -u\n- admin:hunter2",
        "- redis-cli\n- -a\n- hunter2",
        "- --db-password\n- hunter2",
        "\"--db-password\",\n\"hunter2\"",
        "mysqladmin -uroot -phunter2 shutdown",
        "redis-cli -a hunter2 save",
        "ENV DB_PASSWORD hunter2",
        "x ${DB_PASSWORD:-hunter2}",
        "java -Djwt.key=hunter2",
        "java -Dapp.encryptionKey=hunter2",
        "java -Dinsights=InstrumentationKey=hunter2",
        "url: https://store.example.com/a?v=true&sig=hunter2",
        "url: https://hooks.slack.com/services/T0/B0/hunter2",
        "curl -su admin:hunter2 localhost",
        "curl -H 'Authorization: ApiKey hunter2' localhost",
        "etcdctl --user root:hunter2 defrag",
        "nodetool -u a -pw hunter2 drain",
        "valkey-cli -a hunter2 save",
        "mariadb-admin -phunter2 ping",
        "rabbitmqadmin -u a -p hunter2 list",
        "- name: Authorization\n  value: Basic hunter2",
        "- name: X-Api-Key  # for the gateway\n  value: hunter2",
        "- name: TLS_KEY\n  value: |\n    one\n    hunter2",
        "password: {{ .Values.password | default \"hunter2\" }}",
        "kind: Secret\ndata:\n  a: b\n\n  c: hunter2",
        "data:\r\n  a: hunter2\r\nkind: \"Secret\"\r\n",
        "kind: Secret\ndata: {a: hunter2}",
        "stringData:\n{{- if .Values.a }}\n  a: |\n    hunter2",
        "secretGenerator:\n- name: db\n  literals:\n  - A=hunter2",
        "id: x9Qhunter2Lm4Zt7Rb1Kc8Vw",
    ] {
        assert_masked(line);

        // In a longer file, only the lines around a trigger are searched.
        let padding = "a: b\n".repeat(20);
        assert_masked(&format!("key: é\n{padding}{line}\n{padding}"));
    }
}

#[test]
fn a_key_in_hex_is_masked_unless_it_is_called_a_hash() {
    let hex = "3f7a9c1e5b2d8f4a6c0e9b7d5a3f1c8e";

    assert!(!mask_secrets(&format!("id: {hex}")).contains(hex));
    assert!(mask_secrets(&format!("checksum: {hex}")).contains(hex));
}

#[test]
fn ordinary_text_is_left_alone() {
    for line in [
        "password: ${DB_PASSWORD}",
        "image: shop/orders:1.4@sha256:0a1b",
        "shop/token-service:1.4 (k8s/secret.yaml:14)",
        "dash does not pass it on: add exec",
        "automountServiceAccountToken: false",
        "imagePullSecrets: [{name: registry}]",
        "secret:\n  secretName: orders-tls",
        "- {name: tls, secret: {secretName: orders-tls}}",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {name: db, key: password}",
        "- name: DB_PASSWORD_FILE\n  value: /run/secrets/db",
        "- name: API_TOKEN\n  value: {{ .Values.token | quote }}",
        "password: \"\"  # set by the pipeline",
        "existingSecret: orders",
        "- name: KEYCLOAK_TOKEN_URL\n  value: http://keycloak/token",
        "RUN adduser --disabled-password --gecos '' app",
        "- key: app\n  topologyKey: kubernetes.io/hostname",
        "kind: ConfigMap\ndata:\n  a: b\n---\nkind: Secret\n---\ndata:\n  c: d",
        "- https://git.example.com/tools//base?ref=v1",
        "url: jdbc:mysql://db/shop?useSSL=false&serverTimezone=UTC",
        "image: shop/orders:3f7a9c1e5b2d8f4a6c0e9b7d5a3f1c8e2b4d6a09",
        "exclude: OAuth2ResourceServerAutoConfiguration",
        "RUN adduser -u 1000 admin && mkdir -p /app && cp -a in out",
        "RUN --mount=type=secret,id=npmrc npm ci",
    ] {
        assert_eq!(mask_secrets(line), line);
    }
}
