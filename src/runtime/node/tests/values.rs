//! Handlers that reach the server through lists, parameters and objects.

use super::*;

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
