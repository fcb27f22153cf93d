mod inputs;
mod load;
mod server;
mod verdict;

use clap::Parser;

use super::Args;

fn parse(words: &[&str]) -> Result<Args, clap::Error> {
    #[derive(Parser)]
    struct Command {
        #[command(flatten)]
        args: Args,
    }
    Command::try_parse_from([&["verify", "--context=test"], words].concat())
        .map(|command| command.args)
}
