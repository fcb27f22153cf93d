//! What the programs in a launch chain do with a signal. Measured with each one as PID 1.

pub(super) const BUILDPACK_LAUNCHER: &str = "cnb-launcher";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Program {
    Jvm,
    /// A script that is not in the repository, and ends by exec-ing a JVM with `JAVA_OPTS`.
    JvmScript,
    Server,
    /// Runs servers and one-off scripts alike.
    Interpreter,
    /// Runs its operands after `skip` of its own, and passes signals on.
    Wrapper {
        with_value: &'static [&'static str],
        skip: usize,
    },
    /// Stays as the parent and forwards signals: to the whole process group if `group`, until `flag` turns that round.
    Init {
        group: bool,
        flags: &'static [&'static str],
    },
    /// Stays as the parent and forwards nothing.
    SwallowsSignals,
    SwitchUser,
    PackageManager,
    BuildTool,
    Supervisor,
    /// Does a task and ends.
    OneShot,
    /// A step of a script, never its purpose.
    Utility,
    /// Keeps a container alive while something else works.
    Idle,
    Unknown,
}

const PLAIN_WRAPPER: Program = Program::Wrapper {
    with_value: &[],
    skip: 0,
};

#[rustfmt::skip]
const PROGRAMS: &[(&str, Program)] = &[
    ("java", Program::Jvm),
    ("cnb-launcher run-java.sh catalina.sh", Program::JvmScript),
    ("gunicorn uvicorn hypercorn daphne uwsgi celery flask fastapi streamlit nginx httpd httpd-foreground apache2 \
      apache2-foreground apache2ctl apachectl php-fpm puma unicorn rails sidekiq dotnet envoy haproxy caddy next nest \
      pm2-runtime nodemon locust vite webpack-dev-server react-scripts serve http-server redis-server mysqld postgres mongod", Program::Server),
    ("node python ruby php perl deno bun ts-node tsx", Program::Interpreter),
    ("env", Program::Wrapper { with_value: &["-u", "-C"], skip: 0 }),
    ("nice ionice", Program::Wrapper { with_value: &["-n", "-c"], skip: 0 }),
    ("setpriv", Program::Wrapper { with_value: &["--reuid", "--regid", "--groups", "--inh-caps"], skip: 0 }),
    ("timeout", Program::Wrapper { with_value: &["-s", "-k"], skip: 1 }),
    ("gosu su-exec chroot bundle", Program::Wrapper { with_value: &[], skip: 1 }),
    ("nohup stdbuf opentelemetry-instrument ddtrace-run __cacert_entrypoint.sh docker-php-entrypoint mvn-entrypoint.sh", PLAIN_WRAPPER),
    ("tini tini-static docker-init catatonit", Program::Init { group: false, flags: &["-g"] }),
    ("dumb-init", Program::Init { group: true, flags: &["-c", "--single-child"] }),
    ("sudo dockerize", Program::Init { group: false, flags: &[] }),
    ("time xargs setsid", Program::SwallowsSignals),
    ("su runuser", Program::SwitchUser),
    ("npm npx yarn pnpm", Program::PackageManager),
    ("mvn mvnw gradle gradlew", Program::BuildTool),
    ("supervisord", Program::Supervisor),
    ("curl wget psql mysql mongo mongosh redis-cli pg_dump mysqldump pg_isready flyway liquibase alembic pytest k6 jmeter \
      newman kubectl helm terraform aws gcloud gsutil az git make pip pip3 openssl keytool rsync ansible-playbook", Program::OneShot),
    ("awk base64 basename cat chgrp chmod chown cmp cp cut date diff dirname envsubst exit expr find getent grep groupadd groupmod head \
      hostname id install jq kill killall ln logger ls mkdir mktemp mv nc nslookup pgrep pidof ping pkill printenv ps pwd \
      readlink rm sed seq sort stat sync sysctl tar tee touch tr trap true type uname unzip update-ca-certificates useradd \
      usermod wc which whoami echo printf test", Program::Utility),
    ("sleep tail wait", Program::Idle),
];

/// The signals on which a server finishes its requests. From each one's manual.
const DRAIN_SIGNALS: [(&str, &[&str]); 5] = [
    ("java", &["TERM", "INT", "HUP"]),
    ("gunicorn", &["TERM"]),
    ("uvicorn", &["TERM", "INT"]),
    ("nginx php-fpm", &["QUIT"]),
    (
        "httpd httpd-foreground apache2 apache2-foreground",
        &["WINCH"],
    ),
];

static BY_NAME: std::sync::LazyLock<rustc_hash::FxHashMap<&str, Program>> =
    std::sync::LazyLock::new(|| {
        PROGRAMS
            .iter()
            .flat_map(|(names, program)| names.split_whitespace().map(|name| (name, *program)))
            .collect()
    });

impl Program {
    /// A version suffix, as in `python3.12`, is ignored.
    pub fn of(name: &str) -> Self {
        let bare = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        [name, bare]
            .iter()
            .find_map(|name| BY_NAME.get(name).copied())
            .unwrap_or(Self::Unknown)
    }
}

pub fn drains_on(name: &str) -> Option<&'static [&'static str]> {
    DRAIN_SIGNALS
        .iter()
        .find(|(names, _)| names.split(' ').any(|own| own == name))
        .map(|(_, signals)| *signals)
}
