//! Shapes of Go programs, and what becomes of their requests. The recorded shapes are in
//! `tests/runtimes/scenarios/go`. These vary them, and show which must stay unknown.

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
        variable: &|name| (name == "ROLE").then(|| "api".to_owned()),
    };
    let seconds = |fact: &Fact<f64>| fact.value().map_or("?".into(), |value| value.to_string());

    match judge(&store, &parse, &program, &invocation).0 {
        Outcome::Drains(Drains { delay, limit, .. }) => match delay {
            Some(delay) => format!("sleeps {}, drains {}", seconds(&delay), seconds(&limit)),
            None => format!("drains {}", seconds(&limit)),
        },
        Outcome::Fails(Fails { fault, .. }) => format!("{fault:?}").split(' ').take(1).collect(),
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

#[test]
fn a_limit_is_known_only_if_it_is_a_constant() {
    let with_limit = |setup: &str, limit: &str| {
        let deadline = format!("ctx, _ := context.WithTimeout(context.Background(), {limit})");
        let main = format!("{setup}\nCATCH; SERVER; SERVE; WAIT; {deadline}; server.Shutdown(ctx)");
        outcome_of(&main, &[])
    };

    for (expected, setup, limit) in [
        ("drains 90", "", "time.Minute + 30*time.Second"),
        (
            "drains 7",
            "const wait = 7",
            "time.Duration(wait) * time.Second",
        ),
        ("drains 0.5", "wait := 500 * time.Millisecond", "wait"),
        ("drains ?", "", "config.Timeout"),
        (
            "drains ?",
            "wait := time.Second; kit.DurationVar(&wait)",
            "wait",
        ),
        (
            "drains ?",
            "wait := time.Second; if slow { wait = time.Hour }",
            "wait",
        ),
    ] {
        assert_eq!(with_limit(setup, limit), expected, "{setup} {limit}");
    }
}

#[test]
fn drains_are_found_through_ordinary_control_flow() {
    check(&[
        (
            "drains inf",
            "CATCH; SERVER; SERVE; c := make(chan int); go func() { <-c; DRAIN; c <- 1 }(); WAIT; c <- 1; <-c",
        ),
        (
            "drains inf",
            "CATCH; SERVER; SERVE; c := make(chan int); go func() { WAIT; DRAIN; <-c }(); c <- 1",
        ),
        ("drains inf", "CATCH; SERVER; SERVE; defer DRAIN; WAIT"),
        (
            "drains inf",
            "CATCH; SERVER; go func() { if tls { server.ListenAndServeTLS(a, b) } else { server.ListenAndServe() } }(); WAIT; DRAIN",
        ),
        (
            "drains inf",
            "CATCH; SERVER; SERVE; WAIT; for _, each := range []*http.Server{server} { each.Shutdown(context.TODO()) }",
        ),
        (
            "drains inf",
            "CATCH; SERVER; SERVE; WAIT; server.Shutdown(context.WithoutCancel(stop))",
        ),
        (
            "drains inf",
            "CATCH; SERVER; SERVE; go http.ListenAndServe(other, nil); WAIT; DRAIN; server.Close()",
        ),
        (
            "drains inf",
            "c := make(chan os.Signal); signal.Notify(c); SERVER; SERVE; for { switch <-c { case syscall.SIGHUP: os.Exit(1); case syscall.SIGTERM: DRAIN; return } }",
        ),
        (
            "drains inf",
            "c := make(chan os.Signal); signal.Notify(c, syscall.SIGTERM); SERVER; SERVE; <-c; go func() { <-c; os.Exit(1) }(); DRAIN",
        ),
        (
            "drains 4",
            "CATCH; SERVER; SERVE; WAIT; time.AfterFunc(4*time.Second, func() { os.Exit(1) }); DRAIN",
        ),
        (
            "drains inf",
            "CATCH; SERVER; errs := make(chan error); go func() { errs <- server.ListenAndServe() }(); go func() { errs <- kit.Consume(stop) }(); select { case err := <-errs: log.Fatal(err); case <-stop.Done(): }; DRAIN",
        ),
        (
            "sleeps ?, drains inf",
            "CATCH; SERVER; SERVE; WAIT; time.Sleep(delay); DRAIN",
        ),
        (
            "sleeps ?, drains inf",
            "CATCH; SERVER; SERVE; WAIT; if !debug { time.Sleep(time.Second) }; DRAIN",
        ),
        (
            "sleeps 5, drains inf",
            "CATCH; SERVER; SERVE; WAIT; <-time.After(5 * time.Second); DRAIN",
        ),
    ]);
}

#[test]
fn faults_are_found_through_ordinary_control_flow() {
    check(&[
        ("NoHandler", "go func() { log.Fatal(consume()) }(); BARE"),
        (
            "NoHandler",
            "go func() { for range 9 { if connect() { return } }; log.Fatal() }(); BARE",
        ),
        (
            "NoHandler",
            "root := &cobra.Command{}; root.AddCommand(&cobra.Command{Use: \"serve\", Run: func() { BARE }}, &cobra.Command{Use: \"work\", Run: func() { CATCH }}); root.Execute()",
        ),
        (
            "NoHandler",
            "// signal handling is still to do\nlog.Print(\"SIGTERM\"); BARE",
        ),
        (
            "NoHandler",
            "defer otel.Provider().Shutdown(ctx); go BARE; select {}",
        ),
        (
            "NoHandler",
            "server := grpc.NewServer(); kit.RegisterShopServer(server); server.Serve(l)",
        ),
        (
            "NoDrain",
            "CATCH; SERVER; SERVE; WAIT; otel.Provider().Shutdown(stop)",
        ),
        (
            "FatalError",
            "CATCH; SERVER; go func() { if err := server.ListenAndServe(); err != nil { panic(err) } }(); WAIT; DRAIN",
        ),
        (
            "DrainNotAwaited",
            "CATCH; SERVER; errs := make(chan error); go func() { errs <- server.ListenAndServe() }(); go func() { WAIT; DRAIN }(); log.Fatal(<-errs)",
        ),
        (
            "ExpiredDeadline",
            "CATCH; stop = kit.WithLogger(stop); SERVER; SERVE; WAIT; server.Shutdown(stop)",
        ),
        (
            "NoHandler",
            "root := &cobra.Command{}; root.AddCommand(&cobra.Command{Use: \"serve [flags]\", Run: func() { BARE }}); root.Execute()",
        ),
        (
            "NoHandler",
            "app := &cli.App{Commands: []*cli.Command{{Name: \"serve\", Action: func() { BARE }}}}; app.Run(os.Args)",
        ),
    ]);
}

#[test]
fn what_may_drain_out_of_sight_is_unknown() {
    for main in [
        "log.Print(1)",
        "go BARE; kit.Run()",
        "go BARE; kit.Block()",
        "go kit.Run(); BARE",
        "SERVER; kit.Manage(server); server.ListenAndServe()",
        "http.ListenAndServe(metricsAddress, mux)",
        "c := make(chan os.Signal); signal.Notify(c, config.Signals...); BARE",
        "kit.Later(func() { CATCH; WAIT }); BARE",
        "if legacy { BARE; return }; CATCH; SERVER; SERVE; WAIT; DRAIN",
        "CATCH; SERVER; SERVE; kit.OnExit(func() { DRAIN }); WAIT",
        "CATCH; SERVER; SERVE; go BARE; WAIT; DRAIN",
        "CATCH; SERVER; SERVE; WAIT; server.Shutdown(kit.Context())",
        "CATCH; go BARE; WAIT; var requests sync.WaitGroup; requests.Wait()",
        "CATCH; go BARE; WAIT; for active.Load() > 0 { time.Sleep(time.Second) }",
        "CATCH; SERVER; go func() { WAIT; DRAIN }(); server.ListenAndServe(); <-finished",
        "CATCH; SERVER; closing := false; go func() { server.ListenAndServe(); if !closing { os.Exit(1) } }(); WAIT; closing = true; DRAIN",
        "CATCH; go kit.Work(stop); BARE",
        "CATCH; SERVER; go func() { err := server.ListenAndServe(); if kit.Fine(err) { return }; log.Fatal(err) }(); WAIT; DRAIN",
        "c := make(chan os.Signal); signal.Notify(c); signal.Stop(c); BARE",
        "root := &cobra.Command{}; root.AddCommand(&cobra.Command{Use: \"other\", Run: func() { BARE }}); root.Execute()",
    ] {
        check(&[("unknown", main)]);
    }
}

#[test]
fn the_container_chooses_the_mode() {
    for (expected, condition) in [
        ("NoHandler", "os.Args[1] == \"serve\""),
        ("unknown", "os.Args[1] == \"web\""),
        ("NoHandler", "os.Getenv(\"ROLE\") == \"api\""),
        ("unknown", "os.Getenv(\"ROLE\") != \"api\""),
        ("NoHandler", "os.Getenv(\"UNSET\") == \"web\""),
        (
            "unknown",
            "role := flag.String(\"role\", \"\", \"\"); *role == \"web\"",
        ),
        (
            "unknown",
            "flag.StringVar(&role, \"role\", \"\", \"\"); role == \"web\"",
        ),
        (
            "NoHandler",
            "on := flag.Bool(\"verbose\", false, \"\"); *on",
        ),
        ("unknown", "on := flag.Bool(\"verbose\", false, \"\"); !*on"),
    ] {
        check(&[(
            expected,
            &format!("if {condition} {{ BARE }} else {{ work() }}"),
        )]);
    }
}

#[test]
fn modes_that_are_not_settled_have_to_agree() {
    check(&[
        (
            "drains inf",
            "CATCH; if a { SERVER; SERVE; WAIT; DRAIN } else { SERVER; SERVE; WAIT; DRAIN }",
        ),
        ("NoHandler", "if a { BARE; return }; BARE"),
        (
            "unknown",
            "CATCH; if a { SERVER; SERVE; WAIT; DRAIN } else { go BARE; WAIT }",
        ),
        (
            "unknown",
            "if a { CATCH; SERVER; SERVE; WAIT; DRAIN; return }; BARE",
        ),
        (
            "drains inf",
            "CATCH; if a { http.ListenAndServe(healthAddress, mux) } else { SERVER; SERVE; WAIT; DRAIN }",
        ),
    ]);
}

#[test]
fn waits_that_are_not_traced_do_not_hide_a_drain() {
    check(&[
        (
            "drains inf",
            "<-kit.Ready(); CATCH; SERVER; SERVE; WAIT; DRAIN",
        ),
        (
            "drains inf",
            "CATCH; SERVER; SERVE; WAIT; idle := make(chan int); go func() { close(idle) }(); func() { for { select { case <-idle: return; case <-ticker.C: } } }(); DRAIN",
        ),
        (
            "drains inf",
            "CATCH; SERVER; SERVE; var all sync.WaitGroup; all.Go(func() { WAIT; DRAIN }); all.Go(func() { <-kit.Never() }); all.Wait()",
        ),
        (
            "drains inf",
            "CATCH; SERVER; SERVE; steps := []func(){func() { os.Exit(0) }, func() { DRAIN }}; WAIT; for i := len(steps) - 1; i >= 0; i-- { steps[i]() }",
        ),
    ]);
}

#[test]
fn a_fault_of_one_mode_is_not_laid_on_a_worker() {
    let metrics = "go http.ListenAndServe(metricsAddress, mux)";
    check(&[
        ("unknown", "CATCH; if api { BARE; os.Exit(0) }; WAIT"),
        (
            "unknown",
            &format!("{metrics}; if api {{ BARE }} else {{ <-jobs }}"),
        ),
        ("NoHandler", "if api { BARE } else { <-jobs }"),
        (
            "NoHandler",
            &format!("{metrics}; if api {{ BARE; return }}; migrate()"),
        ),
    ]);
}

#[test]
fn names_are_followed_when_they_are_given_new_values() {
    check(&[
        (
            "drains inf",
            "ctx := context.TODO(); ctx, _ = signal.NotifyContext(ctx, syscall.SIGTERM); SERVER; SERVE; <-ctx.Done(); DRAIN",
        ),
        (
            "drains inf",
            "CATCH; var server *http.Server; done := make(chan int); go func() { WAIT; DRAIN; close(done) }(); server = &http.Server{}; server.ListenAndServe(); <-done",
        ),
        (
            "MainReturns",
            "CATCH; var server *http.Server; go func() { WAIT; DRAIN }(); server = &http.Server{}; server.ListenAndServe()",
        ),
    ]);

    let files = [("/done.go", source("package main", "type Done chan int"))];
    let main = "CATCH; SERVER; done := make(Done); go func() { WAIT; DRAIN }(); go func() { server.ListenAndServe(); close(done) }(); <-done";
    assert_eq!(outcome_of(main, &files), "DrainNotAwaited");
}

#[test]
fn an_exit_that_may_come_changes_nothing_if_main_returns_anyway() {
    let serve = "if err := server.ListenAndServe(); err.Error() != closed { os.Exit(1) }";
    let start = "CATCH; SERVER; done := make(chan int); go func() { WAIT; DRAIN; close(done) }()";
    check(&[
        ("MainReturns", &format!("{start}; {serve}")),
        ("unknown", &format!("{start}; {serve}; <-done")),
    ]);
}

#[test]
fn a_command_may_be_embedded_and_come_from_a_map() {
    let command = "
        type command struct { cobra.Command }
        func newServe() *cobra.Command {
            serve := command{Command: cobra.Command{Use: \"serve\"}}
            serve.Run = func() { BARE }
            return &serve.Command
        }";
    let files = [("/serve.go", source("package main", command))];
    let main = "root := &cobra.Command{}; for _, build := range map[string]func() *cobra.Command{\"a\": newServe} { root.AddCommand(build()) }; root.Execute()";

    assert_eq!(outcome_of(main, &files), "NoHandler");
}

#[test]
fn a_server_in_a_package_for_metrics_is_not_the_app() {
    for (expected, head) in [("NoHandler", "package web"), ("unknown", "package metrics")] {
        let files = [("/internal/util/a.go", source(head, "func Up() { BARE }"))];

        assert_eq!(outcome_of("helper.Up()", &files), expected, "{head}");
    }
}

#[test]
fn a_library_counts_as_a_handler_only_if_it_has_one() {
    let outcome_with = |import: &str, call: &str| {
        let text = format!("package main\nimport \"{import}\"\nfunc prepare() {{ {call} }}");
        outcome_of("prepare(); BARE", &[("/prepare.go", text)])
    };

    let listener = "pq.NewListener(url).Listen(channel)";
    assert_eq!(outcome_with("github.com/lib/pq", listener), "NoHandler");
    assert_eq!(outcome_with("example.org/pq", listener), "unknown");
    for maker in [
        "NewScheduler",
        "NewPeriodicTaskManager",
        "NewServerFromRedisClient",
    ] {
        let call = format!("jobs = asynq.{maker}(redis)");
        assert_eq!(outcome_with("github.com/hibiken/asynq", &call), "unknown");
    }
}

#[test]
fn a_library_that_may_exit_spoils_a_drain() {
    for (expected, import) in [
        ("drains inf", "github.com/hibiken/asynq"),
        ("unknown", "github.com/pkg/profile"),
    ] {
        let text = format!("package util\nimport \"{import}\"\nvar s = asynq.NewServer()");
        let files = [("/internal/util/a.go", text)];

        assert_eq!(
            outcome_of("CATCH; SERVER; SERVE; WAIT; DRAIN", &files),
            expected
        );
        assert_eq!(outcome_of("BARE", &files), "unknown");
    }
}

#[test]
fn a_server_is_followed_into_a_package_that_only_starts_it() {
    let head = "package util\nimport \"github.com/gin-gonic/gin\"\n";
    let files = [
        ("/router.go", "package main\nimport \"github.com/gin-gonic/gin\"\nfunc router() *gin.Engine { return gin.New() }".to_owned()),
        ("/internal/util/a.go", format!("{head}func Up(engine *gin.Engine) {{ engine.Run() }}")),
    ];

    assert_eq!(outcome_of("helper.Up(router())", &files), "NoHandler");
}

#[test]
fn only_the_files_that_are_built_into_the_program_count() {
    let handler = "func init() { CATCH; WAIT }";
    let library = "package util\nimport ctrl \"sigs.k8s.io/controller-runtime\"\n";

    for (expected, path, text) in [
        (
            "unknown",
            "/internal/util/stop.go",
            source("package util", handler),
        ),
        (
            "NoHandler",
            "/internal/other/stop.go",
            source("package other", handler),
        ),
        (
            "NoHandler",
            "/stop_test.go",
            source("package main", handler),
        ),
        (
            "NoHandler",
            "/stop_windows.go",
            source("package main", handler),
        ),
        (
            "NoHandler",
            "/gen.go",
            source("//go:build ignore\npackage main", handler),
        ),
        (
            "unknown",
            "/broken.go",
            source("package main", "func init() { CATCH"),
        ),
        (
            "unknown",
            "/internal/util/a.go",
            format!("{library}var s = ctrl.SetupSignalHandler"),
        ),
        (
            "NoHandler",
            "/internal/util/a.go",
            format!("{library}var log = ctrl.Log"),
        ),
    ] {
        assert_eq!(outcome_of("BARE", &[(path, text)]), expected, "{path}");
    }
}

#[test]
fn servers_are_followed_through_fields_and_embedded_structs() {
    let app = "
        type App struct { *http.Server; running sync.WaitGroup }
        func New() (app *App, err error) { app = &App{Server: &http.Server{}}; return }
        func (a *App) Go(stop context.Context) {
            go func() { defer a.running.Done(); WAIT; a.Shutdown(context.TODO()) }()
            a.ListenAndServe()
            a.running.Wait()
        }";
    let files = [("/internal/util/app.go", source("package util", app))];

    let main = "CATCH; app, err := helper.New(); if err != nil { return }; app.Go(stop)";

    assert_eq!(outcome_of(main, &files), "drains inf");
}

#[test]
fn recursion_and_doubling_calls_end() {
    let mut functions = "func again() { again(); go again() }".to_owned();
    for level in 0..40 {
        functions += &format!("\nfunc f{level}() {{ f{0}(); f{0}() }}", level + 1);
    }
    let files = [("/more.go", source("package main", &functions))];

    assert_eq!(outcome_of("again(); BARE", &files), "NoHandler");
    assert_eq!(outcome_of("f0(); BARE", &files), "NoHandler");
}

#[test]
fn a_framework_that_is_told_to_run_itself_is_unknown() {
    check(&[
        (
            "unknown",
            "var g run.Group; g.Add(g.Run, nil); go g.Run(); BARE",
        ),
        (
            "unknown",
            "c := &cobra.Command{}; c.RunE = c.Execute; c.Execute(); BARE",
        ),
    ]);
}

#[test]
fn containers_share_a_trace_unless_it_has_looked_at_what_differs() {
    let main = r#"func main() {
        tenant, role := flag.String("tenant", "", ""), flag.String("role", "", "")
        root := &cobra.Command{}
        root.AddCommand(&cobra.Command{Use: "serve", Run: func() { if *role == "api" { BARE } }})
        root.Execute()
    }"#;
    let main = source("package main", main);
    let store = Store::of(&[("/go.mod", "module shop"), ("/main.go", &main)]);
    let program = Program::read(&store, &TypedMemo::default(), "/");
    let parse = |file| Arc::new(Tree::parse(file, store.text(file), &GO));
    let cache = OutcomeCache::default();

    for (signal, command, is_new, is_known) in [
        ("TERM", "serve --tenant a --role api", true, true),
        ("TERM", "serve --tenant b --role api", false, true),
        ("TERM", "serve --tenant a --role web", true, false),
        ("TERM", "serve --tenant a --role job", false, false),
        ("TERM", "other --tenant a --role api", true, false),
        ("USR1", "serve --tenant a --role api", true, false),
    ] {
        let invocation = Invocation {
            signal,
            arguments: command.split(' ').collect(),
            variable: &|_| None,
        };
        let mut was_traced = false;

        let outcome = cache.get_or_judge(&invocation, || {
            was_traced = true;
            judge(&store, &parse, &program, &invocation)
        });

        assert_eq!(was_traced, is_new, "{command}");
        assert_eq!(matches!(outcome, Outcome::Fails(_)), is_known, "{command}");
    }
}

#[test]
fn a_server_may_be_made_after_the_code_that_stops_it() {
    let start = "CATCH; var server *http.Server";
    let serve = "server = &http.Server{}; SERVE";
    let rpc = "rpc := grpc.NewServer(); go rpc.Serve(port); done := make(chan int)";
    check(&[
        (
            "drains inf",
            &format!("{start}; defer func() {{ DRAIN }}(); {serve}; WAIT"),
        ),
        (
            "drains inf",
            &format!(
                "{start}; {rpc}; go func() {{ WAIT; rpc.GracefulStop(); DRAIN; close(done) }}(); {serve}; <-done"
            ),
        ),
    ]);
}

#[test]
fn ordinary_idioms_do_not_hide_a_drain() {
    let start = "CATCH; SERVER; SERVE";
    for rest in [
        "c := make(chan int); go func() { WAIT; if once.CompareAndSwap(false, true) { close(c) } }(); <-c; DRAIN",
        "go func() { for { time.Sleep(time.Second); if changed() { DRAIN; server = nil; return } } }(); WAIT; DRAIN",
        "steps := make(map[string]func()); steps[name] = func() { DRAIN }; WAIT; steps[key]()",
        "base := kit.IntoContext(context.Background(), logger); WAIT; server.Shutdown(base)",
        "go http.ListenAndServe(adminAddress, mux); WAIT; DRAIN",
        "<-kit.Ready(); rpc := grpc.NewServer(); go rpc.Serve(port); WAIT; DRAIN; rpc.GracefulStop()",
    ] {
        check(&[("drains inf", &format!("{start}; {rest}"))]);
    }
    check(&[
        (
            "drains inf",
            "closed := kit.SetupSignalHandler(); SERVER; SERVE; <-closed; DRAIN",
        ),
        (
            "unknown",
            "closed := kit.SetupSignalHandler(hook); SERVER; SERVE; <-closed; DRAIN",
        ),
    ]);
}

#[test]
fn a_loop_may_wait_for_the_drain_of_each_server() {
    let start = "CATCH; SERVER; SERVE; other := &http.Server{}; go other.ListenAndServe(); WAIT
        all := []*http.Server{other, server}; done := make(chan int)
        for _, each := range all { go func() { each.Shutdown(context.TODO()); done <- 1 }() }";
    check(&[
        (
            "drains inf",
            &format!("{start}; for range all {{ <-done }}"),
        ),
        (
            "unknown",
            &format!("{start}; for i := 0; i < count; i++ {{ <-done }}"),
        ),
    ]);
}

#[test]
fn an_error_of_the_programs_own_type_is_taken_not_to_occur() {
    let check =
        "type fault struct{}\nfunc check() error { if bad { return &fault{} }; return nil }";
    let files = [("/check.go", source("package main", check))];
    let main = "CATCH; SERVER; SERVE; WAIT; if err := check(); err != nil { return }; DRAIN";

    assert_eq!(outcome_of(main, &files), "drains inf");
}

#[test]
fn a_context_is_followed_through_the_functions_that_wrap_it() {
    let wrappers = "package util\nimport \"context\"
type Context struct { context.Context }
func Wrap(inner context.Context) *Context {
    return &Context{Context: inner}
}";
    let files = [("/internal/util/a.go", wrappers.to_owned())];

    for (expected, parent) in [
        ("drains inf", "context.TODO()"),
        ("ExpiredDeadline", "stop"),
    ] {
        let main = format!(
            "CATCH; SERVER; SERVE; <-helper.Wrap(stop).Done(); server.Shutdown(helper.Wrap({parent}))"
        );
        assert_eq!(outcome_of(&main, &files), expected);
    }
}

#[test]
fn only_a_doubt_that_could_save_a_request_hides_a_fault() {
    check(&[
        (
            "NoDrain",
            "CATCH; go BARE; go func() { WAIT; jobs.Wait() }(); WAIT",
        ),
        (
            "unknown",
            "CATCH; go BARE; c := make(chan int); go func() { WAIT; jobs.Wait(); close(c) }(); <-c",
        ),
        ("NeverActedOn", "CATCH; kit.Connect(stop); BARE"),
        ("unknown", "CATCH; kit.Supervise(stop); BARE"),
        ("NoHandler", "answer, err := kit.Client().Execute(); BARE"),
        ("unknown", "err := kit.App().Execute(); BARE"),
        (
            "NoHandler",
            "go BARE; for { c, err := port.Accept(); if err != nil { return } }",
        ),
        (
            "NoHandler",
            "go BARE; for { if idle() { continue }; work() }",
        ),
    ]);
}

#[test]
fn a_side_port_counts_if_it_drains_and_there_is_no_other_server() {
    let main = "CATCH; server := &http.Server{Addr: metricsAddress}; SERVE; WAIT";
    let other = [("/api.go", source("package main", "func api() { BARE }"))];

    assert_eq!(outcome_of(&format!("{main}; DRAIN"), &[]), "drains inf");
    assert_eq!(outcome_of(main, &[]), "unknown");
    assert_eq!(outcome_of(&format!("{main}; DRAIN"), &other), "unknown");
    assert_eq!(
        outcome_of(&format!("go kit.Start(); {main}; DRAIN"), &[]),
        "unknown"
    );
}

#[test]
fn a_server_that_is_not_reached_counts_only_if_nothing_can_catch_a_signal() {
    let serve =
        "type api struct { server *http.Server }\nfunc (a *api) up() { a.server.ListenAndServe() }";
    let server = ("/api.go", source("package main", serve));
    let handler = ("/stop.go", source("package main", "func catch() { CATCH }"));

    assert_eq!(
        outcome_of("dispatch()", std::slice::from_ref(&server)),
        "NoHandler"
    );
    assert_eq!(
        outcome_of("kit.Run()", std::slice::from_ref(&server)),
        "unknown"
    );
    assert_eq!(outcome_of("dispatch()", &[server, handler]), "unknown");
}

#[test]
fn the_subcommands_that_do_not_run_keep_their_handlers() {
    let files = [(
        "/work.go",
        source("package main", "func work() { CATCH; WAIT }"),
    )];
    let root = "root := &cobra.Command{}; root.AddCommand(&cobra.Command{Use: \"web\", Run: func() { BARE }}, &cobra.Command{Use: \"work\", Run: func() { work() }})";

    let with_default = format!("{root}; root.SetArgs([]string{{\"web\"}}); root.Execute()");
    assert_eq!(outcome_of(&with_default, &files), "NoHandler");
    assert_eq!(
        outcome_of(&format!("{root}; root.Execute()"), &files),
        "unknown"
    );
}

#[test]
fn a_function_that_is_not_reached_counts_if_it_does_everything_itself() {
    let with =
        |code: &str| outcome_of("dispatch()", &[("/serve.go", source("package main", code))]);
    let drains = "func (c command) Run() { CATCH; SERVER; SERVE; WAIT; DRAIN }";

    assert_eq!(with(drains), "drains inf");
    assert_eq!(
        with(&format!("{drains}\nfunc other() {{ BARE }}")),
        "unknown"
    );
    assert_eq!(
        with("func run() { CATCH; SERVER; SERVE; WAIT; go DRAIN }"),
        "unknown"
    );
}

#[test]
fn a_library_may_start_a_drain_with_a_handler_of_its_own() {
    check(&[
        (
            "unknown",
            "SERVER; kit.OnStop(func() { DRAIN }); server.ListenAndServe()",
        ),
        (
            "unknown",
            "SERVER; kit.RegisterCloser(server.Shutdown); server.ListenAndServe()",
        ),
        ("unknown", "SERVER; SERVE; <-kit.Root().Done(); DRAIN"),
        (
            "NoHandler",
            "SERVER; SERVE; <-context.Background().Done(); DRAIN",
        ),
    ]);
}

#[test]
fn a_main_that_works_beside_its_server_is_followed() {
    check(&[
        ("NoHandler", "go BARE; for range ticker.C { work() }"),
        ("unknown", "go http.ListenAndServe(addr, nil); work()"),
        ("NoDrain", "CATCH; go BARE; WAIT; scheduler.Shutdown()"),
        (
            "drains inf",
            "CATCH; SERVER; SERVE; for stop.Err() == nil { work() }; DRAIN",
        ),
        (
            "drains inf",
            "CATCH; SERVER; SERVE; end := sync.OnceFunc(func() { DRAIN }); WAIT; end()",
        ),
    ]);
}
