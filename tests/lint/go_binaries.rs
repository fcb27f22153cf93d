//! Which `main` package a container's binary is traced to, for the usual ways to build one.

use crate::support::project::{MANIFEST, Project};
use crate::support::report::items;

/// A server with no handler, so that a finding names its file.
const SERVER: &str =
    "package main\nimport \"net/http\"\nfunc main() { http.ListenAndServe(\":8080\", nil) }\n";

const API: Option<&str> = Some("cmd/api/main.go");
const ADMIN: Option<&str> = Some("cmd/admin/main.go");

/// The service's manifest, beside a Go module with these files of `main` packages.
fn module_with(mains: &[&str]) -> Project {
    let manifest = Project::service().read(MANIFEST);
    let project = Project::empty()
        .with(MANIFEST, manifest)
        .with("go.mod", "module example.com/orders/v2\n");
    for main in mains {
        project.write(main, SERVER);
    }
    project
}

/// The file in which the server that cuts its requests is found, given a Dockerfile.
fn traced(project: &Project, dockerfile: &str) -> Option<String> {
    project.write("Dockerfile", dockerfile);
    let report = project.json(".");
    let mut findings = items(&report["findings"]).iter();
    let finding = findings.find(|finding| finding["rule"] == "graceful-shutdown-off")?;
    Some(finding["location"]["path"].as_str()?.to_owned())
}

#[test]
fn a_binary_is_traced_through_the_command_that_builds_it() {
    let project = module_with(&["main.go", "cmd/api/main.go", "cmd/admin/main.go"]);

    for (expected, build, binary) in [
        (API, "RUN go build -o /out/app ./cmd/api", "/out/app"),
        (
            API,
            "RUN go build -ldflags '-s -w' -o app cmd/api/main.go",
            "/src/app",
        ),
        (
            API,
            "RUN go build $FLAGS -o=/app example.com/orders/v2/cmd/api",
            "/app",
        ),
        (
            API,
            "ARG NAME=api\nRUN cd cmd/$NAME && go build",
            "/src/cmd/api/api",
        ),
        (API, "RUN go build -C cmd/api -o /a && mv /a /b", "/b"),
        (
            API,
            "RUN [\"go\", \"install\", \"./cmd/api\"]",
            "/go/bin/api",
        ),
        (API, "RUN <<EOF\ngo build -o /app ./cmd/api\nEOF", "/app"),
        (
            API,
            "WORKDIR /m\nRUN --mount=target=. go build -o /app ./cmd/api",
            "/app",
        ),
        (
            ADMIN,
            "RUN go build -o /a ./cmd/admin && go build -o /b ./cmd/api",
            "/a",
        ),
        (ADMIN, "RUN go build -o bin/ ./...", "/src/bin/admin"),
        (ADMIN, "RUN make", "/src/bin/admin"),
        (ADMIN, "RUN make && cp bin/admin /app", "/app"),
        (ADMIN, "RUN make\nRUN mv bin/* /out/", "/out/admin"),
        (API, "RUN go build -o a ./cmd/api\nRUN cp a /out/", "/out/a"),
        (API, "RUN go install ./...\nRUN cp /go/bin/api /a", "/a"),
        (
            API,
            "RUN go build ./cmd/api\nWORKDIR /dist\nRUN cp /src/api .",
            "/dist/api",
        ),
        (API, "RUN xx-go build -o /app ./cmd/api", "/app"),
        (Some("main.go"), "RUN go build", "/src/orders"),
        (None, "RUN go build -o /app ./cmd/${UNSET}", "/app"),
        (None, "RUN cargo build --release", "/src/target/release/api"),
        (
            None,
            "RUN go install example.org/other/cmd/api@v1.0.0",
            "/go/bin/api",
        ),
    ] {
        let dockerfile = format!(
            "FROM golang:1.26 AS build\nWORKDIR /src\nCOPY . .\n{build}\n\
             FROM alpine:3.22\nCOPY --from=build {binary} /usr/bin/service\nCMD [\"service\"]\n"
        );
        assert_eq!(
            traced(&project, &dockerfile).as_deref(),
            expected,
            "{build}"
        );
    }
}

#[test]
fn a_binary_that_is_built_beforehand_is_found_by_its_name_or_as_the_only_one() {
    let copying = |path: &str| format!("FROM alpine:3.22\nCOPY {path} /app\nCMD [\"/app\"]\n");
    let one = module_with(&["cmd/api/main.go", "tools/generate/main.go"]);
    let two = module_with(&["cmd/api/main.go", "cmd/admin/main.go"]);

    assert_eq!(traced(&one, &copying("dist/shop")).as_deref(), API);
    assert_eq!(traced(&two, &copying("dist/admin")).as_deref(), ADMIN);
    assert_eq!(traced(&two, &copying("dist/shop")), None);

    two.write("Makefile", "shop:\n\t$(GO) build -o dist/shop ./cmd/api\n");
    assert_eq!(traced(&two, &copying("dist/shop")).as_deref(), API);

    one.write("Cargo.toml", "[package]\n");
    assert_eq!(traced(&one, &copying("dist/shop")), None);
}

#[test]
fn ko_names_the_main_package_in_the_image() {
    let project = module_with(&["cmd/api/main.go", "cmd/admin/main.go"]).replacing(
        MANIFEST,
        "registry.example.com/shop/orders:1.4.2",
        "ko://example.com/orders/v2/cmd/admin",
    );

    assert_eq!(traced(&project, "FROM scratch\n").as_deref(), ADMIN);
}
