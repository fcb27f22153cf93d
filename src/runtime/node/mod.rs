//! Apps on Node or Bun, in JavaScript or TypeScript.
//!
//! Take a container that runs `node dist/main.js`, with this in `src/main.ts`:
//!
//! ```js
//! const server = express().listen(8080);
//! process.on('SIGTERM', () => {
//!     server.close(() => process.exit(0));
//!     setTimeout(() => process.exit(1), 10_000);
//! });
//! ```
//!
//! | Stage | Finds | Module |
//! |---|---|---|
//! | Read the command | It runs the script `dist/main.js`. | `command` |
//! | Find the source | That is built from `src/main.ts`. | `process` |
//! | Follow the imports, with no parsing | The app loads `express`, and one file names a signal. | `program` |
//! | Resolve names | `server` is an HTTP server. | `code` |
//! | Follow the handlers | It closes at 0 s, and exits after the drain or else at 10 s. | `shutdown` |
//! | Put that in the model's terms | The app drains, for up to 10 s. | `wording` |
//!
//! `script` leads through those stages, and `analysis` shares their result among containers.
//! `frameworks` and `pm2` are for programs that bring a handler of their own.

mod analysis;
mod code;
mod command;
mod frameworks;
mod pm2;
mod process;
mod program;
mod script;
mod shutdown;
mod stop;
mod wording;

#[cfg(test)]
mod tests;

use self::command::Command;
use self::process::NodeProcess;
use self::stop::{FOLLOWED_SIGNALS, StopContext};
use super::behaviour::Runtime;
use super::{App, Behaviour, Evidence, SignalHandling};

/// The name that reports show.
const RUNTIME: &str = "node";

/// The row of Node in the table of runtimes.
pub(super) struct Node;

impl Runtime for Node {
    fn runs(&self, evidence: &Evidence) -> bool {
        let process = evidence.process();
        match process.and_then(|process| Command::of(&process.argv)) {
            // Programs in other languages go by these names too.
            Some(Command::Serve | Command::HttpServer) => is_node_image(evidence),
            command => command.is_some(),
        }
    }

    fn describe(&self, evidence: &Evidence) -> Behaviour {
        let process = evidence.process();
        let app = process.and_then(|process| describe_app(NodeProcess { evidence, process }));

        // An app drains only if it handles the signal that it gets. So whichever of the followed
        // signals that is, no rule should call it the wrong one.
        let drains = app.as_ref().is_some_and(App::drains);
        Behaviour {
            signals: drains.then(|| SignalHandling::draining(RUNTIME, &FOLLOWED_SIGNALS)),
            ..Behaviour::of_app(app)
        }
    }
}

/// Whether an image is based on Node, or installs packages for it.
fn is_node_image(evidence: &Evidence) -> bool {
    let image = &evidence.files.image;
    let installs = |run: &str| ["npm ", "yarn "].iter().any(|tool| run.contains(tool));
    image.base.name.contains("node") || image.run_texts().any(installs)
}

/// Describes the app of a process, by whose code has the say on the signal.
fn describe_app(node: NodeProcess) -> Option<App> {
    let command = Command::of(&node.process.argv)?;
    let Some(stop) = StopContext::of(node, &command) else {
        return Some(App::undecided_on_signal(RUNTIME, node.process));
    };

    // The servers of other people have been recorded on SIGTERM only.
    if stop.is_sigterm()
        && let Some(app) = frameworks::describe(node, &command, &stop)
    {
        if node.is_bun() {
            return Some(node.undecided("what its framework's server does on Bun is not known"));
        }
        return Some(app);
    }
    if node.process.name() == "babel-node" && !has_forwarding_babel(node) {
        return Some(node.undecided("its `babel-node` may be too old to pass the signal on"));
    }

    Some(match command {
        Command::Script { path, .. } if !frameworks::is_standalone_next(node, &path) => {
            script::describe(node, &path, &stop)
        }
        _ if !stop.is_sigterm() => App::undecided_on_signal(RUNTIME, node.process),
        Command::Pm2(arguments) => pm2::describe(node, &arguments),
        Command::Next(_) => {
            node.undecided("it is no production server of Next.js whose source is in these files")
        }
        _ => node.undecided("the script that Node runs is not in these files"),
    })
}

/// Whether the app has a release of `babel-node` that passes SIGTERM on to its child.
fn has_forwarding_babel(node: NodeProcess) -> bool {
    let folder = node.package_folder(".");
    folder.is_some_and(|folder| {
        node.checkout()
            .has_release_from(folder, "@babel/node", &[7, 16])
    })
}
