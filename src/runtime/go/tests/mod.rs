//! Shapes of Go programs, and what becomes of their requests. The recorded shapes are in
//! `tests/runtimes/scenarios/go`. These vary them, and show which must stay unknown.

mod language;
mod libraries;
mod modes;
mod servers;

use std::sync::Arc;

use super::outcome::{Drains, Fails};
use super::*;
use crate::scan::Tree;
use crate::source::{Fact, TypedMemo};

/// The imports of every `main.go`. Nothing here minds that Go refuses unused ones, but for
/// `os/signal`, which is added where it is used.
const IMPORTS: &str = r#"
import (
    "context"; "errors"; "flag"; "log"; "net/http"; "os"; "sync"; "syscall"; "time"
    "example.org/kit"
    "go.opentelemetry.io/otel"
    "google.golang.org/grpc"
    "github.com/oklog/run"
    "github.com/spf13/cobra"
    "github.com/urfave/cli/v2"
    helper "shop/internal/util"
)
"#;

/// The abbreviations that the shapes use.
const SNIPPETS: [(&str, &str); 6] = [
    (
        "CATCH",
        "stop, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)",
    ),
    ("SERVER", "server := &http.Server{}"),
    ("SERVE", "go server.ListenAndServe()"),
    ("WAIT", "<-stop.Done()"),
    ("DRAIN", "server.Shutdown(context.Background())"),
    ("BARE", "http.ListenAndServe(addr, mux)"),
];

fn source(head: &str, code: &str) -> String {
    let mut code = code.to_owned();
    for (name, snippet) in SNIPPETS {
        code = code.replace(name, snippet);
    }
    let signal = if code.contains("signal.") {
        "import \"os/signal\""
    } else {
        ""
    };
    format!("{head}\n{signal}{IMPORTS}\n{code}\n")
}

/// Judges a program that is started as `ROLE=api shop serve --role=api -verbose`, and says the result in short.
fn outcome_of(main: &str, others: &[(&str, String)]) -> String {
    let main = source("package main", &format!("func main() {{\n{main}\n}}"));
    let mut files = vec![("/go.mod", "module shop"), ("/main.go", main.as_str())];
    files.extend(others.iter().map(|(path, text)| (*path, text.as_str())));
    let store = Store::of(&files);

    let program = Program::read(&store, &TypedMemo::default(), "/");
    let parse = |file| Arc::new(Tree::parse(file, store.text(file), &GO));
    let invocation = Invocation {
        signal: "TERM",
        arguments: vec!["serve", "--role=api", "-verbose"],
        has_all_arguments: true,
        variable: &|name| (name == "ROLE").then(|| "api".to_owned()),
    };
    let seconds = |fact: &Fact<f64>| fact.value().map_or("?".into(), |value| value.to_string());

    match judge(&store, &parse, &program, &invocation).0 {
        Outcome::Drains(Drains { delay, limit, .. }) => match delay {
            Some(delay) => format!("sleeps {}, drains {}", seconds(&delay), seconds(&limit)),
            None => format!("drains {}", seconds(&limit)),
        },
        Outcome::Fails(Fails { fault, .. }) => format!("{fault:?}").split(' ').take(1).collect(),
        Outcome::Unknown {
            possible_delay: Some(_),
            ..
        } => "unknown, may sleep".into(),
        Outcome::Unknown { .. } => "unknown".into(),
    }
}

fn check(shapes: &[(&str, &str)]) {
    let mut wrong = Vec::new();
    for (expected, main) in shapes {
        let found = outcome_of(main, &[]);
        if found != *expected {
            wrong.push(format!("{found}, not {expected}: {main}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
