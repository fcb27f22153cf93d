//! How the container and the conditions in the code choose what runs.

use super::*;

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
            has_all_arguments: true,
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
fn the_number_of_arguments_is_known_unless_the_program_changes_it() {
    check(&[
        (
            "NoHandler",
            "if len(os.Args) > 1 { BARE } else { kit.Execute() }",
        ),
        (
            "NoHandler",
            "if len(os.Args) == 1 { kit.Execute(); return }; BARE",
        ),
        (
            "unknown",
            "if len(os.Args) < 2 { BARE } else { kit.Execute() }",
        ),
        (
            "unknown",
            "os.Args = os.Args[:1]; if len(os.Args) > 1 { BARE } else { kit.Execute() }",
        ),
    ]);
}

#[test]
fn kong_runs_the_command_that_its_tags_name() {
    let outcome_with = |fields: &str| {
        let code = format!(
            "type CLI struct {{ {fields} }}
             func start() {{ cli := CLI{{}}; parser, _ := kong.New(&cli); chosen, _ := parser.Parse(args); chosen.Run() }}
             type Web struct {{}}
             func (*Web) Run() error {{ return BARE }}
             type Api struct {{}}
             func (*Api) Run() error {{ CATCH; SERVER; SERVE; WAIT; return DRAIN }}"
        );
        let head = "package main\nimport \"github.com/alecthomas/kong\"";
        outcome_of("start()", &[("/cli.go", source(head, &code))])
    };

    for (expected, fields) in [
        ("NoHandler", r#"Serve Web `cmd:""`; Api Api `cmd:""`"#),
        (
            "drains inf",
            r#"Web Web `cmd:"" help:"a name: serve"`; Api *Api `cmd:"" name:"serve"`"#,
        ),
        (
            "drains inf",
            r#"Web Web `kong:"cmd"`; Api Api `kong:"cmd,name='serve'"`"#,
        ),
        (
            "NoHandler",
            r#"Web Web `cmd:"" default:"withargs"`; Api Api `cmd:""`"#,
        ),
        ("unknown", r#"Web Web `cmd:""`; Api Api `cmd:""`"#),
    ] {
        assert_eq!(outcome_with(fields), expected, "{fields}");
    }
}

#[test]
fn the_handler_of_a_library_may_belong_to_another_subcommand() {
    let work = "package main\nimport ctrl \"sigs.k8s.io/controller-runtime\"
        func work() { <-ctrl.SetupSignalHandler().Done() }";
    let main = r#"root := &cobra.Command{}
        root.AddCommand(&cobra.Command{Use: "serve", Run: func() { BARE }}, &cobra.Command{Use: "work", Run: func() { work() }})
        root.Execute()"#;
    let mut files = vec![("/work.go", work.to_owned())];
    assert_eq!(outcome_of(main, &files), "NoHandler");

    files.push(("/worry.go", work.replace("work", "other")));
    assert_eq!(outcome_of(main, &files), "unknown");
}
