//! Control flow, values and idioms that the walk has to follow.

use super::*;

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

#[test]
fn a_loop_may_go_through_a_map_of_servers_or_functions() {
    check(&[
        (
            "drains inf",
            r#"CATCH; all := map[string]*http.Server{"api": {}}
            for _, server := range all { SERVE }; WAIT; for _, server := range all { DRAIN }"#,
        ),
        (
            "drains inf",
            r#"CATCH; SERVER; SERVE; steps := map[string]Step{"api": func() { DRAIN }}
            WAIT; for _, step := range steps { step() }"#,
        ),
    ]);
}
