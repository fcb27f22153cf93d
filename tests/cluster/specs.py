"""The pod specs that record.py runs. They state inputs only: the cluster answers."""

from lab import Project, exec_hook, sleep_action

BUSYBOX = "busybox:1.35"
DEBIAN = "debian:12"
SHELL_FORM = "ENTRYPOINT /server"
TWO_COMMANDS = 'command: ["sh", "-c", "/server; echo bye"]'
# The trap interrupts `wait`, so this script exits at once unless it waits again.
FORWARD = "/server &\npid=$!\ntrap 'kill -TERM $pid' TERM\nwait $pid"


def script(name: str, body: str) -> Project:
    """A project whose entrypoint is a shell script with this body."""
    return Project(
        name,
        base=DEBIAN,
        launch='ENTRYPOINT ["/start.sh"]',
        scripts={"start.sh": f"#!/bin/sh\n{body}\n"},
    )


def stop_signal(name: str, signal: str) -> Project:
    """A project whose image asks to be stopped with this signal."""
    return Project(name, launch=f'STOPSIGNAL {signal}\nENTRYPOINT ["/server"]')


def hook(name: str, base: str, handler: str) -> Project:
    """A project with this preStop handler, room for it, and a `DELAY` to refer to."""
    return Project(name, base, hook=handler, grace=40, env={"DELAY": "10"})


def mounted_hook(name: str, default_mode: str | None = None) -> Project:
    """A project whose preStop hook is a script that is mounted from a ConfigMap."""
    source = "name: hooks"
    if default_mode:
        source += f", defaultMode: {default_mode}"

    data = 'data: {stop.sh: "#!/bin/sh\\nsleep 10\\n"}'
    config_map = "apiVersion: v1, kind: ConfigMap, metadata: {name: hooks}, " + data
    return Project(
        name,
        BUSYBOX,
        hook=exec_hook("/hooks/stop.sh"),
        grace=40,
        in_container="volumeMounts: [{name: hooks, mountPath: /hooks}]",
        in_pod="volumes: [{name: hooks, configMap: {" + source + "}}]",
        other_object="{" + config_map + "}",
    )


SIGNAL = [
    Project("signal-shell-form-dash", DEBIAN, SHELL_FORM),
    Project("signal-shell-form-busybox", BUSYBOX, SHELL_FORM),
    Project("signal-shell-form-with-exec", DEBIAN, "ENTRYPOINT exec /server"),
    Project("signal-shell-form-cmd", DEBIAN, "CMD /server"),
    Project("signal-bash-lone-command", DEBIAN, 'CMD ["bash", "-c", "/server"]'),
    Project("signal-pipe", BUSYBOX, "ENTRYPOINT /server | cat"),
    Project("signal-manifest-shell", BUSYBOX, in_container=TWO_COMMANDS),
    Project(
        "signal-shared-processes",
        BUSYBOX,
        in_container=TWO_COMMANDS,
        in_pod="shareProcessNamespace: true",
    ),
    Project(
        "signal-manifest-overrides-shell",
        DEBIAN,
        SHELL_FORM,
        in_container='command: ["/server"]',
    ),
    script("signal-script-without-exec", "/server"),
    script("signal-script-with-exec", "exec /server"),
    script("signal-script-forwards-and-waits", f"{FORWARD}\nwait $pid"),
    script("signal-script-forwards-only", FORWARD),
    Project("signal-su", DEBIAN, 'ENTRYPOINT ["su", "-c", "exec /server"]', drain=10),
    stop_signal("signal-stop-kill", "SIGKILL"),
    stop_signal("signal-stop-quit", "SIGQUIT"),
    stop_signal("signal-stop-int", "SIGINT"),
    Project("signal-single-quotes", BUSYBOX, "ENTRYPOINT ['/server']"),
    Project("signal-shell-form-on-scratch", launch=SHELL_FORM),
]

HOOK = [
    Project("hook-missing"),
    hook("hook-action-on-scratch", "scratch", sleep_action(10)),
    hook("hook-too-short", "scratch", sleep_action(2)),
    hook("hook-sleep-on-scratch", "scratch", exec_hook("sleep", "10")),
    hook("hook-shell-on-scratch", "scratch", exec_hook("sh", "-c", "sleep 10")),
    hook("hook-sleep-on-busybox", BUSYBOX, exec_hook("sleep", "10")),
    hook("hook-bash-on-busybox", BUSYBOX, exec_hook("bash", "-c", "sleep 10")),
    hook("hook-bash-on-debian", DEBIAN, exec_hook("bash", "-c", "sleep 10")),
    hook("hook-curl-on-debian", DEBIAN, exec_hook("curl", "localhost:8080/drain")),
    hook("hook-one-string", BUSYBOX, exec_hook("sleep 10")),
    hook("hook-split-operand", DEBIAN, exec_hook("sh", "-c", "sleep", "10")),
    hook("hook-kubernetes-variable", BUSYBOX, exec_hook("sleep", "$(DELAY)")),
    hook("hook-shell-variable", BUSYBOX, exec_hook("sh", "-c", "sleep $DELAY")),
    hook("hook-background-sleep", DEBIAN, exec_hook("sh", "-c", "sleep 10 &")),
    hook("hook-tcp", "scratch", "tcpSocket: {port: 8080}"),
    hook(
        "hook-get-on-post-endpoint",
        "scratch",
        "httpGet: {path: /actuator/shutdown, port: 8080}",
    ),
    Project(
        "hook-script",
        BUSYBOX,
        scripts={"stop.sh": "#!/bin/sh\nsleep 4\nsleep 6\n"},
        hook=exec_hook("/stop.sh"),
        grace=40,
    ),
    mounted_hook("hook-mounted-script"),
    mounted_hook("hook-mounted-executable", default_mode="0755"),
    hook("hook-undeclared-port-name", "scratch", "httpGet: {path: /, port: http}"),
    Project("hook-on-worker", hook=sleep_action(30), grace=50, served=False),
]

BUDGET = [
    Project(
        "budget-sleep-over-grace", BUSYBOX, hook=exec_hook("sleep", "60"), drain=15
    ),
    Project("budget-action-equals-grace", hook=sleep_action(20), drain=15),
    Project("budget-action-over-grace", hook=sleep_action(21)),
    Project("budget-drain-over-grace", hook=sleep_action(10), drain=25),
    Project("budget-default-grace", hook=sleep_action(10), drain=35, grace=None),
    Project("budget-thin-margin", hook=sleep_action(6), drain=10),
    Project(
        "budget-failed-hook-costs-nothing", hook=exec_hook("sleep", "18"), drain=10
    ),
    Project(
        "budget-waits-over-grace",
        hook=sleep_action(6),
        env={
            "SPRING_TASK_EXECUTION_SHUTDOWN_AWAITTERMINATION": "true",
            "SPRING_TASK_EXECUTION_SHUTDOWN_AWAITTERMINATIONPERIOD": "30s",
        },
    ),
]

GRACE = "terminationGracePeriodSeconds"
PRESTOP = f"preStop: {{{sleep_action(10)}}}"
MISPLACED = [
    Project("field-grace-in-pod", grace=60, drain=45),
    Project(
        "field-grace-in-container", grace=None, drain=45, in_container=f"{GRACE}: 60"
    ),
    Project(
        "field-grace-in-workload", grace=None, drain=45, in_workload=f"{GRACE}: 60"
    ),
    Project("field-grace-quoted", grace=None, in_pod=f'{GRACE}: "60"'),
    Project("field-hook-in-pod", in_pod=f"lifecycle: {{{PRESTOP}}}"),
    Project("field-hook-without-lifecycle", in_container=PRESTOP),
    Project("field-hook-lower-case", in_container=f"lifecycle: {{{PRESTOP.lower()}}}"),
    Project("field-sleep-shorthand", hook="sleep: 10"),
]

SPECS = SIGNAL + HOOK + BUDGET + MISPLACED
