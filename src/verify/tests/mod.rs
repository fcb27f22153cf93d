//! Tests of `verify` that need no kubectl. Those that run the binary are in `tests/verify/`.

mod inputs;
mod load;
mod rollout;
mod server;
mod verdict;

use clap::Parser;

use super::Args;

/// Parses the arguments of `verify`, with `--context` already given.
fn parse(words: &[&str]) -> Result<Args, clap::Error> {
    #[derive(Parser)]
    struct Command {
        #[command(flatten)]
        args: Args,
    }

    let command = Command::try_parse_from([&["verify", "--context=test"], words].concat())?;
    Ok(command.args)
}
