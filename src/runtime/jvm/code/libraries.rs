//! The table of the HTTP servers that an app embeds as a library.
//!
//! They all follow one pattern. The JVM exits when its hooks return, so a server drains only if a
//! hook stops it, and if it has been given a time for which to wait then.

/// One server, in the releases that shut down alike.
pub(crate) struct Library {
    /// What a message calls it.
    pub name: &'static str,
    /// The package that a file which creates the server has to name.
    pub package: &'static str,
    /// The calls that create it, each as `Class.method`, or as the name of a method or a class.
    pub created_by: &'static [&'static str],
    /// The releases that this row is for, if the library has several rows.
    pub releases: Option<Releases>,
    /// The calls that make it add a shutdown hook of its own.
    pub hook_calls: &'static [&'static str],
    /// The call by which the app's hook stops it, as `Class.method`.
    pub stop_call: Option<&'static str>,
    /// The calls that say how long it waits, in milliseconds or as a `Duration`.
    pub limit_calls: &'static [LimitCall],
    /// The seconds that it waits without such a call.
    pub default_limit: f64,
    /// The seconds beyond which config that is not read decides whether it waits on.
    pub longest_plain_limit: f64,
    /// A class without which it does not count its requests, and so never waits.
    pub counter: Option<&'static str>,
    /// Words that show a way to shut it down which is not read.
    pub unread_words: &'static [&'static str],
    /// The lines that make it drain.
    pub advice: &'static str,
}

/// A range of major versions.
pub(crate) struct Releases {
    /// The patterns of the artifacts that have this version.
    pub artifacts: &'static [&'static str],
    pub majors: std::ops::Range<u32>,
}

/// A method, and the position of its argument that is the limit.
pub(crate) struct LimitCall {
    pub name: &'static str,
    pub position: usize,
}

/// The limit that most rows' advice sets, in seconds.
pub(crate) const ADVISED_LIMIT: f64 = 15.0;

/// What a row has unless it says otherwise.
const USUAL: Library = Library {
    name: "",
    package: "",
    created_by: &[],
    releases: None,
    hook_calls: &[],
    stop_call: None,
    limit_calls: &[],
    default_limit: 0.0,
    longest_plain_limit: f64::INFINITY,
    counter: None,
    unread_words: &[],
    advice: "",
};

const JETTY_ARTIFACTS: &[&str] = &["jetty-server", "jetty-*servlet*", "jetty-*webapp"];

const JETTY: Library = Library {
    name: "Jetty",
    package: "org.eclipse.jetty.server",
    created_by: &["Server"],
    releases: Some(Releases {
        artifacts: JETTY_ARTIFACTS,
        majors: 10..13,
    }),
    hook_calls: &["setStopAtShutdown"],
    stop_call: Some("Server.stop"),
    limit_calls: &[LimitCall {
        name: "setStopTimeout",
        position: 0,
    }],
    // The first two are how Kotlin writes those calls.
    unread_words: &[
        "stopAtShutdown =",
        "stopTimeout =",
        "Graceful.shutdown",
        "XmlConfiguration",
    ],
    advice: "before the server starts, call `server.setStopTimeout(15_000)` and \
             `server.setStopAtShutdown(true)`",
    ..USUAL
};

const JAVALIN: Library = Library {
    name: "Javalin",
    package: "io.javalin",
    created_by: &["Javalin.create", "Javalin.createAndStart", "Javalin.start"],
    releases: Some(Releases {
        artifacts: &["javalin", "javalin-bundle"],
        majors: 5..8,
    }),
    stop_call: Some("Javalin.stop"),
    advice: "add `config.jetty.modifyServer(server -> server.setStopTimeout(15_000))` to its \
             config, which needs Javalin 6 or later, and call \
             `Runtime.getRuntime().addShutdownHook(new Thread(app::stop))`",
    ..JETTY
};

const PEKKO: Library = Library {
    name: "Pekko HTTP",
    package: "org.apache.pekko.http",
    created_by: &["newServerAt"],
    hook_calls: &["addToCoordinatedShutdown"],
    limit_calls: &[LimitCall {
        name: "addToCoordinatedShutdown",
        position: 0,
    }],
    // That is the default timeout of the phase in which it drains.
    longest_plain_limit: 10.0,
    // It takes seconds to leave a cluster, and requests may finish meanwhile.
    unread_words: &["actor.CoordinatedShutdown", ".terminate(", ".cluster."],
    advice: "call `binding.addToCoordinatedShutdown(Duration.ofSeconds(8), system)`",
    ..USUAL
};

/// A library that is built on another comes before that one.
pub(crate) const LIBRARIES: &[Library] = &[
    JAVALIN,
    Library {
        releases: Some(Releases {
            artifacts: &["javalin", "javalin-bundle"],
            majors: 4..5,
        }),
        default_limit: 30.0,
        advice: "call `Runtime.getRuntime().addShutdownHook(new Thread(app::stop))`, which waits \
                 for up to 30s",
        ..JAVALIN
    },
    Library {
        name: "http4k",
        package: "org.http4k.server",
        created_by: &["asServer"],
        // What its `stop` does depends on the engine.
        unread_words: &["addShutdownHook", "StopMode"],
        advice: "serve it on `Jetty`, and call \
                 `Runtime.getRuntime().addShutdownHook(Thread { server.stop() })`",
        ..USUAL
    },
    Library {
        name: "Spark",
        // The space tells it from the packages of Apache Spark.
        package: " spark.Spark",
        created_by: &["port", "get", "post"],
        unread_words: &["EmbeddedServers"],
        advice: "Spark has no setting for this, so use a server that has, such as Javalin",
        ..USUAL
    },
    Library {
        name: "Armeria",
        package: "com.linecorp.armeria.server",
        created_by: &["Server.builder"],
        hook_calls: &["closeOnJvmShutdown"],
        limit_calls: &[
            LimitCall {
                name: "gracefulShutdownTimeout",
                position: 1,
            },
            LimitCall {
                name: "gracefulShutdownTimeoutMillis",
                position: 1,
            },
        ],
        unread_words: &["GracefulShutdown"],
        advice: "call `gracefulShutdownTimeoutMillis(1_000, 15_000)` on its builder, and \
                 `server.closeOnJvmShutdown()`",
        ..USUAL
    },
    Library {
        name: "Vert.x",
        package: "io.vertx",
        created_by: &["createHttpServer"],
        unread_words: &["erver.shutdown(", "erver::shutdown"],
        advice: "in a shutdown hook, call `server.shutdown(15, TimeUnit.SECONDS).await()`, which \
                 needs Vert.x 5",
        ..USUAL
    },
    Library {
        name: "Grizzly",
        package: "org.glassfish.jersey.grizzly2",
        created_by: &["GrizzlyHttpServerFactory.createHttpServer"],
        unread_words: &[".shutdown(", "::shutdown)"],
        advice: "in a shutdown hook, call `server.shutdown(15, TimeUnit.SECONDS).get()`",
        ..USUAL
    },
    PEKKO,
    Library {
        name: "Akka HTTP",
        package: "akka.http",
        ..PEKKO
    },
    Library {
        name: "Undertow",
        package: "io.undertow",
        created_by: &["Undertow.builder"],
        stop_call: Some("GracefulShutdownHandler.awaitShutdown"),
        limit_calls: &[LimitCall {
            name: "awaitShutdown",
            position: 0,
        }],
        unread_words: &["addShutdownListener"],
        advice: "wrap its handler in a `GracefulShutdownHandler`, and call `shutdown()` and \
                 `awaitShutdown(15_000)` on that in a shutdown hook",
        ..USUAL
    },
    JETTY,
    Library {
        releases: Some(Releases {
            artifacts: JETTY_ARTIFACTS,
            majors: 9..10,
        }),
        default_limit: 30.0,
        counter: Some("StatisticsHandler"),
        advice: "wrap its handler in a `StatisticsHandler`, and call \
                 `server.setStopTimeout(15_000)` and `server.setStopAtShutdown(true)`",
        ..JETTY
    },
];
