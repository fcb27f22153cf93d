//! Tests of what is found in single files, and of which files are parsed for it.

use super::sources::{ModuleFiles, SourceFile};
use super::{Code, Mark, Moment, StopCall};
use crate::context::{Context, Settings};
use crate::source::Store;

/// Reads an app that has one source file.
fn read(name: &str, source: &str) -> Code {
    let path = format!("/app/src/main/{name}");
    let store = Store::of(&[(&path, source)]);
    let settings = Settings::default();
    let files: ModuleFiles = store.under("/app").map(SourceFile::new).collect();
    Code::of_app(&Context::new(&store, &settings), vec![files], [].iter())
}

fn was_parsed(code: &Code) -> bool {
    let mut files = code.modules.iter().flat_map(|files| files.iter());
    files.any(SourceFile::is_parsed)
}

/// Each wait as its kind and its seconds, with a question mark if it may not run.
fn waits(name: &str, source: &str) -> Vec<String> {
    let mut described = Vec::new();
    for wait in read(name, source).waits {
        let seconds = wait.seconds.value();
        let seconds = seconds.map_or("unknown".into(), |seconds| seconds.to_string());
        let doubt = if wait.is_proven { "" } else { "?" };
        described.push(format!("{:?} {seconds}{doubt}", wait.kind));
    }
    described
}

/// The waits of a `@PreDestroy` method with this body.
fn java_teardown(body: &str) -> Vec<String> {
    let source = format!("@Component class A {{ @PreDestroy void close() {{ {body} }} }}");
    waits("A.java", &source)
}

#[test]
fn a_wait_for_interrupted_tasks_is_told_from_one_for_running_tasks() {
    let wait = "pool.awaitTermination(5, SECONDS)";
    let twice = format!("if (!{wait}) {{ pool.shutdownNow(); {wait}; }}");
    let other_branch = format!("if (hurry) {{ pool.shutdownNow(); }} {wait};");

    assert_eq!(java_teardown(&twice), ["Limited 5", "AfterInterrupt 5?"]);
    assert_eq!(java_teardown(&other_branch), ["Limited 5"]);
}

#[test]
fn a_mark_is_found_without_a_parse() {
    let code = read("A.java", "class A { @KafkaListener void on() {} }");

    assert!(code.uses(Mark::KafkaListener));
    assert!(!was_parsed(&code));
}

#[test]
fn a_word_in_an_import_a_comment_or_a_string_counts_for_nothing() {
    let source = "import a.Async;\nclass A { /* @PreDestroy */ String b = \"@Async\"; } // @Async";
    let code = read("A.java", source);

    assert!(!code.uses(Mark::Async));
    assert!(!was_parsed(&code));
}

#[test]
fn a_closeable_class_that_is_no_bean_is_not_parsed() {
    let code = read("A.java", "class A implements Closeable { void close() {} }");

    assert!(!was_parsed(&code));
}

#[test]
fn a_weak_clue_counts_only_in_a_file_that_has_a_strong_one() {
    let alone = "class A { void f() { user.profiles(1); } }";
    let on_builder = "class A { void f() { new SpringApplicationBuilder().profiles(\"a\"); } }";

    assert!(!read("A.java", alone).uses(Mark::ProfileInCode));
    assert!(read("A.java", on_builder).uses(Mark::ProfileInCode));
}

#[test]
fn shutdown_code_that_cannot_be_read_has_an_unknown_length() {
    assert_eq!(java_teardown("Thread.sleep(1000"), ["Limited unknown?"]);
    assert_eq!(java_teardown("if else # for"), ["Limited unknown?"]);
}

#[test]
fn amounts_are_worked_out_through_units_and_constants() {
    let body = "final long pause = TimeUnit.SECONDS.toMillis(2 * 3);
        Thread.sleep((long) pause + 500);
        Thread.sleep(Duration.ofMinutes(1).toMillis());
        TimeUnit.SECONDS.sleep(4);";

    assert_eq!(java_teardown(body), ["Sleep 6.5", "Sleep 60", "Sleep 4"]);
}

#[test]
fn constants_that_refer_to_each_other_are_unknown() {
    let body = "long a = b + b, b = a + a; Thread.sleep(a);";

    assert_eq!(java_teardown(body), ["Sleep unknown"]);
}

#[test]
fn only_the_longer_arm_of_a_conditional_expression_counts() {
    let body = "done = fast ? latch.await(1, SECONDS) : latch.await(5, SECONDS);";

    assert_eq!(java_teardown(body), ["Limited 5?"]);
}

#[test]
fn a_do_loop_that_waits_for_work_has_no_limit() {
    let body = "do { Thread.sleep(100); } while (!pool.isTerminated());";

    assert_eq!(java_teardown(body), ["Unlimited inf"]);
}

#[test]
fn a_wait_in_a_return_statement_is_sure_to_run() {
    let source = "@Component class A {
        @PreDestroy fun close(): Boolean { return latch.await(3, SECONDS) }
    }";

    assert_eq!(waits("A.kt", source), ["Limited 3"]);
}

#[test]
fn a_listener_may_return_early_for_other_events_and_contexts() {
    let source = "@Component class A { @EventListener void on(ApplicationEvent event) {
        if (!(event instanceof ContextClosedEvent)) return;
        var context = event.getSource();
        if (context != root) return;
        Thread.sleep(2000);
    } }";

    assert_eq!(waits("A.java", source), ["Sleep 2"]);
}

#[test]
fn a_kotlin_lambda_is_a_listener_by_its_type() {
    let source = "@Configuration class A {
        @Bean fun pause() = ApplicationListener<ContextClosedEvent> { Thread.sleep(2000) }
        @Bean fun warm() = ApplicationListener<ContextRefreshedEvent> { Thread.sleep(9000) }
    }";

    assert_eq!(waits("A.kt", source), ["Sleep 2"]);
}

#[test]
fn a_closeable_bean_is_closed_only_if_its_scope_is_singleton() {
    let class = "class A implements Closeable { void close() { Thread.sleep(2000); } }";

    for scope in [r#""singleton""#, "BeanDefinition.SCOPE_SINGLETON"] {
        let singleton = format!("@Component @Scope({scope}) {class}");
        assert_eq!(waits("A.java", &singleton), ["Sleep 2"], "{scope}");
    }
    let prototype = format!(r#"@Component @Scope("prototype") {class}"#);
    assert!(waits("A.java", &prototype).is_empty());
}

#[test]
fn the_highest_phase_may_be_written_as_a_number() {
    for (phase, moment) in [
        ("2147483647", Moment::FirstPhase),
        ("2147483646", Moment::Teardown),
    ] {
        let source = format!(
            "@Component class A implements SmartLifecycle {{
                int getPhase() {{ return {phase}; }}
                void stop() {{ Thread.sleep(2000); }}
            }}"
        );
        assert_eq!(read("A.java", &source).waits[0].moment, moment, "{phase}");
    }
}

/// What each call in the hooks of a file does to a server.
fn stop_calls(name: &str, source: &str) -> Vec<StopCall> {
    let waits = read(name, source).waits;
    waits.iter().filter_map(|wait| wait.stop).collect()
}

#[test]
fn a_hook_is_followed_to_the_calls_on_its_server() {
    let java = "import io.grpc.Server; class A { Server server; ExecutorService pool;
        void start() { Runtime.getRuntime().addShutdownHook(new Thread() {
            public void run() { A.this.stop(); }
        }); }
        void stop() { pool.shutdown(); if (server != null) server.shutdown().awaitTermination(5, SECONDS); }
    }";
    let kotlin = "import io.grpc.ServerBuilder
    class A {
        val server = ServerBuilder.forPort(80).build()
        fun start() { Runtime.getRuntime().addShutdownHook(Thread { this@A.stop() }) }
        private fun stop() { server.shutdown() }
    }";

    assert_eq!(
        stop_calls("A.java", java),
        [StopCall::GrpcShutdown, StopCall::GrpcAwait]
    );
    assert_eq!(stop_calls("A.kt", kotlin), [StopCall::GrpcShutdown]);
}

#[test]
fn a_server_of_another_library_is_not_taken_for_its_namesake() {
    let source = "import reactor.netty.http.server.HttpServer; class A { void main() {
        HttpServer server = HttpServer.create();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> server.stop(1)));
    } }";

    assert!(read("A.java", source).servers.is_empty());
    assert!(stop_calls("A.java", source).is_empty());
}

#[test]
fn a_server_that_only_answers_probes_is_left_out() {
    for (path, count) in [("/healthz", 0), ("/orders", 1)] {
        let source = format!(
            "import com.sun.net.httpserver.*; class A {{ void main() {{
                var server = HttpServer.create(address, 0);
                server.createContext(\"/metrics\", a);
                server.createContext(\"{path}\", b);
            }} }}"
        );
        assert_eq!(read("A.java", &source).servers.len(), count, "{path}");
    }
}

#[test]
fn a_server_that_other_code_gets_is_handed_on() {
    for (body, is_handed_on) in [
        (
            "var s = ServerBuilder.forPort(80).build(); s.start();",
            false,
        ),
        (
            "var s = ServerBuilder.forPort(80).build(); manage(s);",
            true,
        ),
        (
            "this.s = ServerBuilder.forPort(80).build(); manage(this.s);",
            true,
        ),
        (
            "var b = ServerBuilder.forPort(80); var s = b.build(); manage(s);",
            true,
        ),
        ("var b = ServerBuilder.forPort(80); return b.build();", true),
        ("return ServerBuilder.forPort(80).build();", true),
    ] {
        let source = format!("import io.grpc.*; class A {{ Object make() {{ {body} }} }}");
        let servers = read("A.java", &source).servers;
        assert_eq!(servers[0].is_handed_on, is_handed_on, "{body}");
    }
}

#[test]
fn only_work_that_is_acknowledged_and_not_awaited_is_handed_off() {
    for (members, count) in [
        ("void on(String m) { pool.submit(() -> save(m)); }", 1),
        (
            "void on(String m) { CompletableFuture.runAsync(() -> save(m)); }",
            1,
        ),
        (
            "void on(Acknowledgment a) { pool.execute(task); a.acknowledge(); }",
            1,
        ),
        (
            "void on(Acknowledgment a) { pool.execute(() -> save(a)); }",
            0,
        ),
        ("void on(Message m) { pool.execute(() -> m.ack()); }", 0),
        ("void on(String m) { pool.submit(task).get(); }", 0),
        (
            "void on(String m) { pool.execute(task); latch.await(); }",
            0,
        ),
        ("Future on(String m) { return pool.submit(task); }", 0),
        ("void on(String m) { injected.execute(task); }", 0),
        (
            "void on() { pool.execute(task); } void end() { pool.awaitTermination(5, S); }",
            0,
        ),
        (
            "void on() { pool.execute(task); } void end() { Pools.drain(pool); }",
            0,
        ),
    ] {
        let source = format!(
            "class A {{ ExecutorService pool = Executors.newFixedThreadPool(2);
                @KafkaListener {members} }}"
        );
        assert_eq!(read("A.java", &source).hand_offs.len(), count, "{members}");
    }
}

#[test]
fn joining_an_unbind_is_no_wait() {
    let body = "binding.thenCompose(ServerBinding::unbind).join();";

    assert!(java_teardown(body).is_empty());
}

#[test]
fn a_wait_is_optional_after_a_return_that_a_setting_may_take() {
    let is_optional = |test: &str| {
        let body = format!("if ({test}) return; pool.awaitTermination(5, SECONDS);");
        let source = format!("@Component class A {{ @PreDestroy void close() {{ {body} }} }}");
        read("A.java", &source).waits[0].is_optional
    };

    assert!(is_optional("!properties.enabled"));
    assert!(is_optional("mode == Mode.INLINE"));
    assert!(!is_optional("pool == null"));
    assert!(!is_optional("pool.isShutdown()"));
}

#[test]
fn a_bean_drains_its_grpc_server_only_if_it_shuts_it_down_first() {
    let stop_of = |first: &str| {
        let source = format!(
            "import io.grpc.Server; @Component class A {{ Server server;
             @PreDestroy void close() {{ {first} server.awaitTermination(); }} }}"
        );
        read("A.java", &source).waits[0].stop
    };

    assert_eq!(stop_of("server.shutdown();"), Some(StopCall::GrpcAwait));
    assert_eq!(stop_of("server.shutdownNow();"), None);
    assert_eq!(stop_of("pool.shutdown();"), None);
}

#[test]
fn an_indicator_with_other_jobs_checks_only_the_clients_that_it_uses() {
    let store_of = |check: &str| {
        let source = format!(
            "class A implements HealthIndicator, DisposableBean {{
               KafkaProducer producer; KafkaStreams streams;
               void ping() {{ producer.partitionsFor(TOPIC); }}
               public Health health() {{ {check} return up(); }} }}"
        );
        read("A.java", &source).indicators[0]
            .store
            .map(|store| store.what)
    };

    assert_eq!(store_of("streams.state();"), None);
    assert_eq!(store_of("ping();"), Some("Kafka"));
}
