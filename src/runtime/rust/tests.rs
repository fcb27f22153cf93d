//! Shapes of Rust servers. The recorded ones are in `tests/runtimes/scenarios/rust`. These vary them,
//! and show which must stay unknown.

use std::sync::Arc;

use super::*;
use crate::scan::Tree;
use crate::source::Store;

const STOP: &str = "async fn stop() { signal(SignalKind::terminate()).unwrap().recv().await; }";
const BARE: &str = "#[tokio::main] async fn main() { axum::serve(port, app).await.unwrap(); }";
const DRAINING: &str = "axum::serve(port, app).with_graceful_shutdown(stop()).await";

/// Judges the binary `shop`, which is sent requests, and says the result in short.
fn outcome_of(dependencies: &str, main: &str, others: &[(&str, &str)]) -> String {
    let manifest = format!("[package]\nname = 'shop'\n[dependencies]\n{dependencies}");
    let mut files = vec![
        ("/shop/Cargo.toml", manifest.as_str()),
        ("/shop/src/main.rs", main),
    ];
    files.extend(others);
    files.sort_unstable();
    let store = Store::of(&files);

    let binary = Workspace::read(&store).binary(&store, "/shop", "shop");
    let binary = binary.expect("the package has a binary");
    let parse = |file| Arc::new(Tree::parse(file, store.text(file), &RUST));
    let seconds = |fact: Fact<f64>| fact.value().map_or("?".into(), |value| value.to_string());
    match outcome::of(&Code::read(&store, &binary, &parse)) {
        Outcome::Drains {
            delay: Some(delay), ..
        } => format!("sleeps {}", seconds(delay)),
        Outcome::Drains { limit, .. } => format!("drains {}", seconds(limit)),
        Outcome::NoHandler { .. } => "no handler".into(),
        Outcome::Unknown { .. } => "unknown".into(),
    }
}

#[test]
fn a_drain_counts_only_if_main_awaits_it() {
    for (expected, body) in [
        ("drains inf", "run().await?;"),
        (
            "drains inf",
            "runtime.block_on(async { server::run().await });",
        ),
        ("unknown", "tokio::spawn(run());"),
        ("unknown", "tokio::spawn(async { run().await });"),
        (
            "unknown",
            "tokio::select! { _ = run() => {} _ = work() => {} }",
        ),
        ("unknown", "tokio::spawn(run()); worker.run().await;"),
        ("unknown", "run().await; axum::serve(other, app).await;"),
        ("unknown", "spawn(router.serve(port)); run().await;"),
        ("unknown", "spawn(serve(other, app)); run().await;"),
        ("unknown", "watch(SignalKind::terminate()); run().await;"),
    ] {
        let main = format!("fn main() {{ {body} }} async fn run() {{ {DRAINING}; }} {STOP}");
        assert_eq!(outcome_of("axum = '0.8'", &main, &[]), expected, "{body}");
    }
}

#[test]
fn what_follows_the_signal_may_delay_or_spoil_the_drain() {
    for (expected, rest) in [
        ("sleeps 5", "sleep(Duration::from_secs(5)).await;"),
        (
            "sleeps ?",
            "if slow { sleep(Duration::from_secs(5)).await; }",
        ),
        ("sleeps ?", "sleep(config.delay).await;"),
        ("sleeps 1.5", "sleep(Duration::from_millis(1_500)).await;"),
        ("sleeps ?", "readiness::fail_and_wait().await;"),
        ("sleeps ?", "select! { _ = pause() => {} }"),
        ("drains inf", "info!(\"bye\"); token.cancel();"),
        ("unknown", "exit(0);"),
    ] {
        let stop = STOP.replace('}', &format!("{rest} }}"));
        let main = format!("async fn main() {{ {DRAINING}; }} {stop}");
        assert_eq!(outcome_of("axum = '0.8'", &main, &[]), expected, "{rest}");
    }
}

#[test]
fn there_is_no_handler_only_if_no_crate_may_have_one() {
    let kit = "axum = '0.8'\nkit = { path = '../kit' }";
    let manifest = ("/kit/Cargo.toml", "[package]\nname = 'kit'");
    let untraced = format!("async fn main() {{ {DRAINING}; }}");

    assert_eq!(outcome_of(kit, BARE, &[manifest]), "no handler");
    assert_eq!(
        outcome_of(kit, BARE, &[manifest, ("/kit/src/main.rs", STOP)]),
        "no handler"
    );
    assert_eq!(
        outcome_of(kit, BARE, &[manifest, ("/kit/src/lib.rs", STOP)]),
        "unknown"
    );
    assert_eq!(
        outcome_of(kit, BARE, &[manifest, ("/kit/lib.rs", STOP)]),
        "unknown"
    );
    assert_eq!(
        outcome_of(
            kit,
            BARE,
            &[
                manifest,
                ("/kit/src/lib.rs", "use unix::SignalKind as Kind;")
            ]
        ),
        "unknown"
    );
    assert_eq!(outcome_of(kit, BARE, &[]), "unknown");
    assert_eq!(
        outcome_of("axum = '0.8'\nctrlc = '3'", BARE, &[]),
        "unknown"
    );
    assert_eq!(outcome_of("axum = '0.8'", &untraced, &[]), "unknown");
}

#[test]
fn comments_literals_and_tests_are_no_code() {
    let rest = r###"
        // SIGTERM
        fn first<'a>(text: &'a str) -> [char; 4] { ['{', '"', '\'', '\u{7B}'] }
        const PAGE: &str = r##"SIGTERM "# ( \"##;
        #[cfg(test)] mod tests { fn raise() { kill(SIGTERM) } }
    "###;
    assert_eq!(
        outcome_of("axum = '0.8'", &format!("{BARE}{rest}"), &[]),
        "no handler"
    );
}

#[test]
fn actix_drains_unless_its_handler_is_replaced() {
    for (expected, option) in [
        ("drains 30", ""),
        ("drains ?", ".shutdown_timeout(config.limit)"),
        ("drains 30", ".workers(2).bind(port)?"),
        ("drains ?", ".try_apply_settings(&settings)?"),
        ("unknown", ".disable_signals()"),
    ] {
        let main = format!("async fn main() {{ HttpServer::new(app){option}.run().await }}");
        assert_eq!(
            outcome_of("actix-web = '4'", &main, &[]),
            expected,
            "{option}"
        );
    }
}

#[test]
fn other_code_may_race_actix() {
    let main = |other| {
        format!(
            "async fn main() {{ let server = HttpServer::new(app).run(); select! {{ _ = server => (), _ = {other} => () }} }}"
        )
    };
    let private = "actix-web = '4'\nkit = { git = 'kit' }";

    assert_eq!(
        outcome_of("actix-web = '4'", &main("work()"), &[]),
        "drains 30"
    );
    assert_eq!(
        outcome_of("actix-web = '4'", &main("kit::terminated()"), &[]),
        "unknown"
    );
    assert_eq!(outcome_of(private, &main("kit::work()"), &[]), "unknown");
}

#[test]
fn a_handler_may_be_in_code_that_was_not_read() {
    for (expected, rest) in [
        ("unknown", "fn stop() { handle.graceful_shutdown(None) }"),
        (
            "unknown",
            "fn rpc() { router.serve_with_shutdown(port, kit::end()) }",
        ),
        ("unknown", "#[path = \"../common/stop.rs\"] mod stop;"),
        ("no handler", "#[path = \"unix.rs\"] mod system;"),
        ("no handler", "fn flush() { tracer.shutdown() }"),
    ] {
        let main = format!("{BARE} {rest}");
        assert_eq!(outcome_of("axum = '0.8'", &main, &[]), expected, "{rest}");
    }

    let patched = "axum = '0.8'\nkit = '1'\n[patch.crates-io]\nkit = { path = 'kit' }";
    assert_eq!(outcome_of(patched, BARE, &[]), "unknown");
}

#[test]
fn only_a_server_of_this_binary_counts() {
    let draining = format!("async fn main() {{ {DRAINING}; }} {STOP}");
    for other in [
        ("/shop/src/bin/api/main.rs", draining.as_str()),
        ("/shop/src/api.rs", draining.as_str()),
        ("/shop/src/tests.rs", BARE),
        ("/shop/src/assets.rs", "fn send() { files.serve(path); }"),
    ] {
        let outcome = outcome_of("axum = '0.8'", "fn main() { work() }", &[other]);
        assert_eq!(outcome, "unknown", "{}", other.0);
    }
}

#[test]
fn many_functions_of_one_name_are_followed_once() {
    let commands = "async fn run() { task.run().await }".repeat(300);
    let main = format!("fn main() {{}} {commands} async fn run() {{ {DRAINING}; }} {STOP}");
    assert_eq!(outcome_of("axum = '0.8'", &main, &[]), "unknown");
}
