//! Tests of the ways to write a handler. What each kind of handler really does is recorded in
//! `tests/runtimes`.

use std::sync::Arc;

use super::code::Code;
use super::program::{
    Checkout, Program, entry_of_bundle, language_of, source_by_layout, source_file,
};
use super::shutdown::{Outcome, Shutdown};
use crate::scan::Tree;
use crate::shell::Environment;
use crate::source::{Fact, Span, Store, Text, TypedMemo};

const PACKAGE: &str = r##"{"imports": {"#stop": "./dist/stop/index.js"},
    "dependencies": {"express": "5", "pg": "8", "socket.io": "4", "stopper": "1",
    "@apollo/server": "5", "apollo-server-express": "2", "apollo-server": "3",
    "@hapi/hapi": "21", "hapi-pulse": "3", "telemetry": "1",
    "lightship": "9", "@nestjs/core": "11", "@shop/kit": "workspace:*", "fastify": "5"}}"##;
const START: &str = "import express from 'express'; const server = express().listen(80);\n";

/// Says what an app that starts from `dist/main.js` does on SIGTERM.
fn outcome_of(files: &[(&str, &str)]) -> String {
    let mut all = vec![("/test/app/package.json", PACKAGE)];
    all.extend(files);
    all.sort_unstable();
    let store = Store::of(&all);
    let memo = TypedMemo::default();
    let checkout = Checkout {
        store: &store,
        memo: &memo,
    };

    let entry = source_file(&store, "/test/app/dist/main.js").expect("the app has a main file");
    let program = Program::load(checkout, &[entry]);
    let trees: boxcar::Vec<Arc<Tree>> = boxcar::Vec::new();
    let parse = |file| {
        let tree = memo.get_or_compute(store.path(file), || {
            Tree::parse(file, store.text(file), language_of(&store, file))
        });
        trees[trees.push(tree)].root()
    };

    let mut environment = Environment::default();
    let text = |text| Text::new(text, Span::NOWHERE);
    environment.export(text("NODE_ENV"), text("production"));
    let code = Code::new(checkout, &program, &environment, &parse);
    let seconds = |fact: Fact<f64>| fact.value().map_or("?".into(), |value| value.to_string());
    match Shutdown::of(&code).on("SIGTERM") {
        Outcome::NoHandler => "no handler".into(),
        Outcome::HandlerDoesNothing(_) => "idle".into(),
        Outcome::Cuts(_) => "cuts".into(),
        Outcome::Drains(drain) => format!(
            "drains {}..{}",
            seconds(drain.delay),
            seconds(drain.deadline)
        ),
        Outcome::Undecided(_) => "undecided".into(),
    }
}

/// Checks each source, which follows the start of an Express server, and lists all that differ.
fn check(expected: &str, sources: &[&str]) {
    let mut wrong = Vec::new();
    for source in sources {
        let outcome = outcome_of(&[("/test/app/src/main.ts", &format!("{START}{source}"))]);
        if outcome != expected {
            wrong.push(format!("{outcome}: {source}"));
        }
    }
    assert!(wrong.is_empty(), "not `{expected}`:\n{}", wrong.join("\n"));
}

/// The same for the bodies of a handler.
fn check_handlers(expected: &str, bodies: &[&str]) {
    let handler =
        |body| format!("import pool from 'pg'; process.on('SIGTERM', async () => {{ {body} }})");
    let sources: Vec<String> = bodies.iter().map(handler).collect();
    check(
        expected,
        &sources.iter().map(String::as_str).collect::<Vec<_>>(),
    );
}

#[test]
fn mentions_and_other_events_are_no_handler() {
    check(
        "no handler",
        &[
            "// process.on('SIGTERM', stop)",
            "const text = `process.on('SIGTERM', stop)`, pattern = /SIGTERM'/",
            "process.on('uncaughtException', () => process.exit(1))",
            "child.kill('SIGTERM')",
            "import { AuthenticationError } from 'apollo-server-express'",
            "if (process.env.NODE_ENV === 'development') process.on('SIGTERM', () => server.close())",
            "for (const name of ['SIGINT']) process.on(name, () => server.close())",
            "export function unused() { process.on('SIGTERM', () => process.exit()) }",
            "import { Server } from 'socket.io'; new Server(server)",
        ],
    );
}

#[test]
fn a_handler_is_found_however_it_is_set() {
    check(
        "drains 0..inf",
        &[
            "process.on('SIGTERM', stop); function stop() { server.close() }",
            "const stop = (name) => () => server.close(); process.on('SIGTERM', stop('TERM'))",
            "process.on('SIGTERM', server.close.bind(server))",
            "const codes = {SIGTERM: 15}; Object.keys(codes).forEach(name => process.on(name, () => server.close()))",
            "const all = ['SIGTERM'] as const; for (const one of all) process.once(one, () => server.close())",
            "process.on('SIGINT', stop).on('SIGTERM', stop); function stop() { server?.close() }",
            "class A { go() { this.http = server; process.on('SIGTERM', this.stop.bind(this)) } stop() { this.http.close() } }",
            "const codes = {SIGTERM: 15}; Object.entries(codes).forEach(([name, code]) => process.on(name, () => server.close()))",
            "function stopOn(name) { process.on(name, () => server.close()) } stopOn('SIGINT'); stopOn('SIGTERM')",
            "let isUp = true; process.on('SIGTERM', () => { if (!isUp) return; isUp = false; server.close() })",
            "let begun; process.on('SIGTERM', () => { if (begun) return; begun = true; server.close() })",
            "if (require.main === module) process.on('SIGTERM', () => server.close())",
            "const isLive = process.env.NODE_ENV === 'production'; if (isLive) process.on('SIGTERM', () => server.close())",
        ],
    );
}

#[test]
fn an_exit_after_the_drain_is_no_cut() {
    check_handlers(
        "drains 0..inf",
        &[
            "server.close(async (error) => { await unknown(); process.exit(error ? 1 : 0) })",
            "await new Promise<void>((done) => server.close(() => done())); process.exit()",
            "if (server) { server.close(() => process.exit()) } else { process.exit() }",
            "if (stopping) process.exit(1); stopping = true; server.close()",
            "try { server.close() } catch { process.exit(1) }",
            "await Promise.all([pool.end(), new Promise(done => server.close(done))]); process.exit()",
            "server.on('close', () => process.exit()); server.close()",
            "if (server !== undefined) server.close(() => process.exit())",
            "global.server.close(() => process.exit())",
            "server.close(); await require('node:events').once(server, 'close'); process.exit()",
            "if (typeof server.close === 'function') server.close(); else process.exit()",
            "process.once('SIGINT', () => process.exit(1)); server.close()",
            "if (sockets) { sockets.stop(); server.close() } else { server.close() }",
            "express().locals.server.close(() => process.exit())",
        ],
    );
}

#[test]
fn an_exit_that_does_not_wait_is_a_cut() {
    check_handlers(
        "cuts",
        &[
            "logger.info('bye'); process.exit()",
            "await pool.end(); process.exit()",
            "await require('telemetry').flushAll(); process.exit()",
            "await context.cache.quit(); process.exit()",
            "server.close(() => console.log('closed')); await pool.end(); process.exit()",
            "const close = () => new Promise(done => server.close(done)); close(); process.exit()",
        ],
    );
}

#[test]
fn timers_give_the_delay_and_the_deadline() {
    check_handlers(
        "drains 2..10",
        &[
            "setTimeout(process.exit, 10_000); setTimeout(() => server.close(), 2e3)",
            "const sleep = (ms) => new Promise(done => setTimeout(done, ms));
             await sleep(2000); server.close(); await sleep(8 * 1000); process.exit()",
            "const limit = parseInt(process.env.LIMIT ?? '10', 10);
             setTimeout(() => process.exit(), limit * 1000); setTimeout(() => server.close(), 2000)",
        ],
    );
    check_handlers(
        "drains 0..?",
        &[
            "server.close(); setTimeout(() => process.exit(), config.limit)",
            "server.close(); setTimeout(() => process.exit(), 3_000_000_000)",
            "server.close(); setTimeout(() => process.exit(), Number('NaN'))",
        ],
    );
    check_handlers(
        "drains ?..inf",
        &["if (slow) await new Promise(done => setTimeout(done, 9)); server.close()"],
    );
}

#[test]
fn what_cannot_be_followed_is_undecided() {
    check_handlers(
        "undecided",
        &[
            "await lifecycle.stop(); process.exit()",
            "server.close(); while (active > 0) await tick(); process.exit()",
            "if (mode === 'fast') process.exit(); server.close()",
            "if (mode === 'slow') return server.close(); process.exit()",
            "if (mode === 'slow') server.close()",
            "if (isUp) { if (isSlow) return server.close() } process.exit()",
            "server.close = promisify(server.close); await server.close(); process.exit()",
            "isReady = false",
            "server.close(); if (slow) await new Promise(done => setTimeout(done, 9)); process.exit()",
            "if (isSlow) { if (isUp) server.close() } else { server.close() }",
            "global.listener.close(() => process.exit())",
            "events.emit('stop')",
            "setTimeout(() => process.exit(), 5000)",
            "server.close(); sockets.forEach(socket => socket.destroy())",
            "await Promise.all(servers.map(stop)); process.exit()",
        ],
    );
    check(
        "undecided",
        &[
            "import stopper from 'stopper'; stopper({ server })",
            "import 'lightship'",
            "import { watch } from './build/watch'; watch(server)",
            "import { handleSignals } from 'stopper'; handleSignals()",
            "import { ApolloServer } from 'apollo-server'; new ApolloServer({})",
            "import pulse from 'hapi-pulse'; plugins.add(pulse)",
            "import { ApolloServer } from '@apollo/server'; new ApolloServer({ plugins: [{ drainServer }] })",
            "import { ApolloServer } from '@apollo/server'; new ApolloServer({});
             process.once('SIGTERM', () => server.close())",
            "import cluster from 'node:cluster'; process.on('SIGTERM', () => server.close())",
            "import { closeAll } from 'stopper';
             process.on('SIGTERM', async () => { await closeAll(server); process.exit() })",
            "onSignals(['SIGTERM'])",
            "let isUp = false; start(() => { isUp = true });
             process.on('SIGTERM', () => { if (!isUp) process.exit(); isUp = false; server.close() })",
            "process.on(config.signal, () => process.exit())",
            "if (isDevelopment) process.on('SIGTERM', () => process.exit())",
            "process.on('SIGTERM', () => process.exit()); process.removeAllListeners('SIGTERM')",
            "process.on('SIGTERM', () => { server.close(",
            "import { Server } from 'socket.io'; const io = new Server(server);
             process.on('SIGTERM', async () => { await io.close(); process.exit() })",
        ],
    );
}

#[test]
fn code_that_goes_in_circles_is_undecided() {
    check(
        "undecided",
        &[
            "function stop() { stop(); stop() } process.on('SIGTERM', stop)",
            "const first = second, second = first; process.on('SIGTERM', first)",
            "export * from './main'; import { stop } from './main'; process.on('SIGTERM', stop)",
        ],
    );
}

#[test]
fn imports_lead_through_aliases_and_workspaces() {
    let stop =
        "export const stopOnSignal = (server) => process.on('SIGTERM', () => server.close())";
    let from =
        |module| format!("{START}import {{ stopOnSignal }} from '{module}'; stopOnSignal(server)");

    for module in [
        "./stop/index.js",
        "@/stop",
        "#stop",
        "@shop/kit",
        "@shop/kit/tools/stop",
    ] {
        let outcome = outcome_of(&[
            ("/test/app/src/main.ts", &from(module)),
            ("/test/app/src/stop/index.ts", stop),
            (
                "/test/app/tsconfig.json",
                r#"{ /* c */ "paths": {"@/*": ["./src/*"]} }"#,
            ),
            (
                "/test/kit/package.json",
                r#"{"name": "@shop/kit", "main": "dist/index.js",
                    "exports": {"./tools/*": {"types": "./dist/*.d.ts", "import": "./dist/*.js"}}}"#,
            ),
            ("/test/kit/src/index.ts", "export * from './stop'"),
            ("/test/kit/src/stop.ts", stop),
        ]);
        assert_eq!(outcome, "drains 0..inf", "{module}");
    }
}

#[test]
fn a_file_that_is_not_imported_matters_only_if_it_may_be_loaded() {
    let with_main = |main: &str| {
        outcome_of(&[
            ("/test/app/src/main.ts", &format!("{START}{main}")),
            (
                "/test/app/src/worker.ts",
                "process.on('SIGTERM', () => process.exit())",
            ),
        ])
    };

    assert_eq!(
        with_main("import type { Job } from './worker'"),
        "no handler"
    );
    assert_eq!(with_main("import './generated/client'"), "no handler");
    assert_eq!(with_main("import './build/routes'"), "undecided");
    assert_eq!(with_main("require(`./${name}`);"), "undecided");
}

#[test]
fn a_generic_call_is_still_awaited() {
    let main = "import { NestFactory } from '@nestjs/core';
        const app = await NestFactory.create<App>(Module);
        process.on('SIGTERM', async () => { await app.close<void>(); process.exit() });
        await app.listen(80)";

    assert_eq!(
        outcome_of(&[("/test/app/src/main.ts", main)]),
        "drains 0..inf"
    );
}

#[test]
fn a_worker_has_no_handler_only_if_all_its_packages_are_known() {
    let worker = |main| outcome_of(&[("/test/app/src/main.ts", main)]);

    assert_eq!(worker("import pg from 'pg'"), "no handler");
    assert_eq!(worker("import stopper from 'stopper'"), "undecided");
}

#[test]
fn a_nest_microservice_has_no_handler_without_its_hooks() {
    let microservice = |more| {
        let main = format!(
            "import {{ NestFactory }} from '@nestjs/core'; import 'stopper';
             const service = await NestFactory.createMicroservice(Module); {more}"
        );
        outcome_of(&[("/test/app/src/main.ts", &main)])
    };

    assert_eq!(microservice("await service.listen()"), "no handler");
    assert_eq!(microservice("service.enableShutdownHooks()"), "undecided");
}

#[test]
fn built_output_leads_to_its_source() {
    let store = Store::of(&[
        ("/test/apps/api/main.ts", ""),
        ("/test/apps/api/package.json", "{}"),
        ("/test/apps/api/src/index.ts", ""),
        ("/test/apps/web/package.json", "{}"),
        ("/test/apps/web/src/index.ts", ""),
        ("/test/apps/web/src/server.ts", ""),
        (
            "/test/apps/web/webpack.config.js",
            "x = { entry: './src/server.ts', output: { filename: 'live.js' } }",
        ),
    ]);
    let path_of = |file| store.path(file);

    let repeated = source_file(&store, "/test/apps/api/dist/apps/api/main.js");
    assert_eq!(repeated.map(path_of), Some("/test/apps/api/main.ts"));

    let bundled = entry_of_bundle(&store, "/test/apps/api/dist/bundle.js");
    assert_eq!(bundled.map(path_of), Some("/test/apps/api/src/index.ts"));
    let configured = entry_of_bundle(&store, "/test/apps/web/live.js");
    assert_eq!(
        configured.map(path_of),
        Some("/test/apps/web/src/server.ts")
    );
    assert!(entry_of_bundle(&store, "/test/apps/api/dist/worker.js").is_none());
    assert!(entry_of_bundle(&store, "/test/apps/web/dist/bundle.js").is_none());
}

#[test]
fn a_bundle_has_the_entry_on_which_its_configs_agree() {
    let entry_with = |other_config: &str| {
        let store = Store::of(&[
            ("/test/package.json", "{}"),
            ("/test/src/back/boot/start.ts", ""),
            ("/test/src/back/boot/mock.ts", ""),
            ("/test/tools/webpack.other.ts", other_config),
            (
                "/test/tools/webpack.back.ts",
                "x = { context, entry: './boot/start.ts', output: { filename: 'run/api.js' } }",
            ),
        ]);
        entry_of_bundle(&store, "/test/run/api.js").map(|file| store.path(file).to_owned())
    };

    for (is_found, entry, bundle) in [
        (true, "'./boot/start.ts'", "api.js"),
        (true, "'./boot/mock.ts'", "mock.js"),
        (false, "'./boot/mock.ts'", "api.js"),
        (false, "computed", "api.js"),
    ] {
        let config = format!("x = {{ entry: {entry}, output: {{ filename: '{bundle}' }} }}");
        let expected = is_found.then_some("/test/src/back/boot/start.ts");
        assert_eq!(entry_with(&config).as_deref(), expected, "{config}");
    }
}

#[test]
fn a_handler_is_followed_through_the_items_of_a_list() {
    let close = "() => new Promise(done => server.close(done))";
    let each = "for (const step of steps) await step(); process.exit()";
    let on = |start: &str, body: &str| {
        format!("{start}; process.on('SIGTERM', async () => {{ {body} }})")
    };

    check(
        "drains 0..inf",
        &[
            &on(&format!("const steps = []; steps.push({close})"), each),
            &on("const all = [server]", "all.forEach(one => one.close())"),
        ],
    );
    check(
        "cuts",
        &[&on(
            &format!("const steps = [{close}]"),
            "steps.forEach(step => step()); process.exit()",
        )],
    );
    check(
        "undecided",
        &[
            &on("export const steps = []", each),
            &on("const steps = []; fill(steps)", each),
            &on(
                "const steps = []; const add = (step) => steps.push(step); add(() => {})",
                each,
            ),
            &on(
                &format!("const steps = []; if (isKind) steps.push({close})"),
                each,
            ),
        ],
    );
}

#[test]
fn a_parameter_holds_what_the_only_call_gives_it() {
    let watch = "function watch(stop) { process.on('SIGTERM', () => stop()) }";

    check(
        "drains 0..inf",
        &[&format!("{watch} watch(() => server.close())")],
    );
    check(
        "undecided",
        &[&format!(
            "{watch} watch(() => server.close()); watch(other)"
        )],
    );
}

#[test]
fn a_client_is_known_by_its_name() {
    let with = |name| {
        format!(
            "function watch({name}) {{ process.on('SIGTERM', async () => {{ await {name}.close(); process.exit() }}) }} use(watch)"
        )
    };

    check("cuts", &[&with("db"), &with("redisClient")]);
    check("undecided", &[&with("service")]);
}

#[test]
fn the_handler_of_a_worker_is_not_that_of_the_server_beside_it() {
    let worker = "import express from 'express';
        export function work() { const health = express().listen(81); process.on('SIGTERM', () => health.close()) }";
    let outcome = outcome_of(&[
        (
            "/test/app/src/main.ts",
            "import { work } from './work'; if (isWorker) work(); else import('./api')",
        ),
        ("/test/app/src/api.ts", START),
        ("/test/app/src/work.ts", worker),
    ]);

    assert_eq!(outcome, "undecided");
}

#[test]
fn hapi_may_be_started_in_a_file_that_does_not_name_it() {
    let outcome = outcome_of(&[
        (
            "/test/app/src/main.ts",
            "import make from './make'; make().start()",
        ),
        (
            "/test/app/src/make.ts",
            "import Hapi from '@hapi/hapi'; export default () => Hapi.server({})",
        ),
    ]);

    assert_eq!(outcome, "no handler");
}

#[test]
fn the_config_of_the_compiler_or_of_nx_leads_to_the_source() {
    let store = Store::of(&[
        ("/test/apps/api/project.json", "{}"),
        ("/test/apps/api/src/main.ts", ""),
        ("/test/package.json", "{}"),
        ("/test/src/index.ts", ""),
        (
            "/test/tsconfig.json",
            r#"{"compilerOptions": {"outDir": "./target/js", "rootDir": "."}}"#,
        ),
    ]);

    for (output, source) in [
        ("/test/target/js/src/index.js", Some("/test/src/index.ts")),
        ("/test/target/js/index.js", None),
        ("/test/dist/apps/api", Some("/test/apps/api/src/main.ts")),
        ("/test/apps/api/main.js", Some("/test/apps/api/src/main.ts")),
        ("/test/dist/apps/api/worker.js", None),
    ] {
        let found = source_by_layout(&store, output).map(|file| store.path(file));
        assert_eq!(found, source, "{output}");
    }
}

#[test]
fn a_test_for_a_missing_server_is_decided() {
    check_handlers(
        "drains 0..inf",
        &[
            "if (server === undefined) return process.exit(); server.close()",
            "if (server == null) process.exit(); server.close()",
            "if (typeof server !== 'undefined') server.close()",
        ],
    );
}

#[test]
fn promises_may_be_collected_before_they_are_awaited() {
    let close = "new Promise(done => server.close(done))";
    let exit = "await Promise.all(pending); process.exit()";
    for (expected, start) in [
        (
            "drains 0..inf",
            format!("const pending = []; pending.push({close})"),
        ),
        (
            "drains 0..inf",
            format!("const pending = [{close}, pool.end()]"),
        ),
        (
            "drains 0..inf",
            format!("const pending = [server].map(server => {close})"),
        ),
        (
            "cuts",
            "const pending = []; pending.push(pool.end())".to_owned(),
        ),
        (
            "undecided",
            "const pending = []; collect(pending)".to_owned(),
        ),
        (
            "undecided",
            format!("const pending = []; if (isSlow) pending.push({close})"),
        ),
    ] {
        check_handlers(expected, &[&format!("{start}; {exit}")]);
    }
}

#[test]
fn a_server_is_followed_into_the_object_that_wraps_it() {
    let stop = "stop() { return new Promise(done => this.http.close(done)) }";
    for wrapper in [
        format!(
            "class Api {{ constructor(private http: Server) {{}} {stop} }}; const api = new Api(server)"
        ),
        format!(
            "class Api {{ constructor(given) {{ this.http = given }} {stop} }}; const api = new Api(server)"
        ),
        format!("const api = {{ http: server, {stop} }}"),
        format!(
            "class Api {{ http = server; static get() {{ Api.one ??= new Api(); return Api.one }} {stop} }}; const api = Api.get()"
        ),
        "class Api { busy = false; async stop() { if (this.busy) return; this.busy = true;
            await new Promise(done => server.close(done)) } }; const api = new Api()"
            .to_owned(),
    ] {
        let handler = "process.on('SIGTERM', async () => { await api.stop(); process.exit() })";
        check("drains 0..inf", &[&format!("{wrapper}; {handler}")]);
    }
}

#[test]
fn hooks_that_a_function_registers_may_show_a_drain_but_no_cut() {
    let close = "() => new Promise(done => server.close(done))";
    for (expected, registration) in [
        ("drains 0..inf", format!("onStop({close})")),
        ("undecided", format!("if (isSlow) onStop({close})")),
        ("undecided", "onStop(() => {})".to_owned()),
        ("undecided", "onStop(() => process.exit())".to_owned()),
        (
            "drains 0..inf",
            format!("function setUp() {{ onStop({close}) }} setUp()"),
        ),
        (
            "undecided",
            format!("function setUp() {{ onStop({close}) }} if (isSlow) setUp()"),
        ),
        (
            "undecided",
            format!("function setUp() {{ hooks.push({close}) }}"),
        ),
    ] {
        let source = format!(
            "const hooks = []; function onStop(hook) {{ hooks.push(hook) }} {registration};
             process.on('SIGTERM', async () => {{ for (const hook of [...hooks].reverse()) await hook(); process.exit() }})"
        );
        check(expected, &[&source]);
    }
}

#[test]
fn a_list_that_is_not_known_holds_the_server_that_its_loop_closes() {
    check_handlers(
        "drains 0..inf",
        &["for (const each of listeners()) each.server?.close()"],
    );
    check_handlers(
        "undecided",
        &["for (const each of listeners()) server.close()"],
    );
}

#[test]
fn a_worker_is_not_the_server_once_that_is_closed() {
    let source = |close: &str| {
        format!(
            "export default function (parts) {{ process.on('SIGTERM', async () => {{ {close} await parts.worker.stop(); process.exit() }}) }}"
        )
    };
    check("cuts", &[&source("server.close();")]);
    check("undecided", &[&source("")]);

    let waiting = source("const closed = new Promise(done => server.close(done));");
    check("undecided", &[&waiting.replace("stop()", "stop(closed)")]);
}

#[test]
fn the_config_of_angular_leads_to_its_server() {
    let store = Store::of(&[
        (
            "/test/web/angular.json",
            r#"{"options": {"ssr": {"entry": "src/server.ts"}}}"#,
        ),
        ("/test/web/package.json", "{}"),
        ("/test/web/src/server.ts", ""),
    ]);
    let source_of = |path| source_by_layout(&store, path).map(|file| store.path(file));

    assert_eq!(
        source_of("/test/web/dist/shop/server/server.mjs"),
        Some("/test/web/src/server.ts")
    );
    assert_eq!(source_of("/test/web/dist/shop/server/worker.mjs"), None);
}

#[test]
fn what_is_changed_elsewhere_is_not_taken_as_it_was_written() {
    let close = "() => new Promise(done => server.close(done))";
    let run = "async stop() { for (const hook of this.hooks) await hook() }";
    for api in [
        format!(
            "class Api {{ hooks = []; constructor() {{ this.hooks.push(() => {{}}) }} {run} }}; const api = new Api(); api.hooks.push({close})"
        ),
        format!(
            "const api = {{ stop: async () => {{}}, start() {{ this.stop = {close} }} }}; api.start()"
        ),
        format!("class Api {{ async stop() {{}} }}; const api = new Api(); api.stop = {close}"),
        format!(
            "const steps = [() => process.exit(), {close}]; steps.reverse(); const api = {{ async stop() {{ for (const step of steps) await step() }} }}"
        ),
    ] {
        let handler = "process.on('SIGTERM', async () => { await api.stop(); process.exit() })";
        check("undecided", &[&format!("{api}; {handler}")]);
    }
}

#[test]
fn an_nx_project_may_build_into_the_folder_of_another() {
    let api = r#"{"targets": {"build": {"options": {"outputPath": "dist/apps/shop", "main": "apps/api/src/main.ts"}}}}"#;
    let store = Store::of(&[
        ("/test/apps/api/project.json", api),
        ("/test/apps/api/src/main.ts", ""),
        ("/test/apps/shop/project.json", "{}"),
        ("/test/apps/shop/src/main.ts", ""),
        ("/test/package.json", "{}"),
    ]);

    let output = "/test/dist/apps/shop/main.js";
    let source = source_file(&store, output).or_else(|| source_by_layout(&store, output));

    assert_eq!(
        source.map(|file| store.path(file)),
        Some("/test/apps/api/src/main.ts")
    );
}
