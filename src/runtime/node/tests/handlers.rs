//! What a handler does with its server, and which handlers count.

use super::*;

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
