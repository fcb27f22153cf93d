//! Follows supervisord into the programs that its configuration lists.

use super::Chain;
use crate::image::launch::{Certainty, Process};
use crate::shell::{Machine, option_values};
use crate::source::{Locator, Text, paths};
use crate::syntax::{lines, range_of, words};

/// The places where the configuration is looked for, after any that the command line names.
const USUAL_CONFIG_PATHS: [&str; 4] = [
    "supervisord.conf",
    "/etc/supervisord.conf",
    "/etc/supervisor/conf.d/supervisord.conf",
    "/etc/supervisor/supervisord.conf",
];

impl Chain<'_> {
    /// Follows each program of the configuration as a child of supervisord.
    pub(super) fn follow_supervisor(&mut self, supervisor: &Process) {
        let Some(config) = self.supervisor_config(supervisor) else {
            return self.record_unknown("the configuration of supervisord is not in these files");
        };
        let locator = self.files.store.locator(&config);
        self.launch.parents.push("supervisord".into());

        let restarts_some = program_sections(&config).any(is_restarted);
        for section in program_sections(&config) {
            let Some(command) = setting(section, "command") else {
                continue;
            };

            let mut child = supervisor.spawn(&split_command(command, &config, &locator));
            child.is_group_signalled = setting(section, "stopasgroup") == Some("true");
            // supervisord sends each program's `stopsignal`, whichever signal it got itself.
            child.signal = None;
            let earlier_obstacles = self.launch.obstacles.len();
            self.follow(child);

            // Beside programs that are kept running, one that is not is often a task at start-up,
            // which has long ended when the signal comes.
            if restarts_some && !is_restarted(section) {
                for obstacle in self.launch.obstacles.iter_mut().skip(earlier_obstacles) {
                    if obstacle.is_certain() {
                        obstacle.certainty = Certainty::Depends("whether that program still runs");
                    }
                }
            }
        }
    }

    /// Returns the first configuration file that lists a program.
    fn supervisor_config(&self, supervisor: &Process) -> Option<Text> {
        let named_paths: Vec<Text> =
            option_values(&supervisor.argv, &["-c", "--configuration"]).collect();

        named_paths
            .iter()
            .map(Text::as_str)
            .chain(USUAL_CONFIG_PATHS)
            .filter_map(|path| self.files.read(&paths::join(&supervisor.directory, path)))
            .find(|config| config.contains("[program:"))
    }
}

/// Returns the text of each `[program:NAME]` section.
fn program_sections(config: &str) -> impl Iterator<Item = &str> {
    config
        .split("\n[")
        .filter(|section| section.trim_start_matches('[').starts_with("program:"))
}

/// Whether supervisord starts a section's program again if it fails, as it does by default.
fn is_restarted(section: &str) -> bool {
    setting(section, "autorestart") != Some("false")
}

/// Returns the value of the first line `key = value` of a section.
fn setting<'a>(section: &'a str, key: &str) -> Option<&'a str> {
    lines(section).find_map(|(_, line)| {
        let value = line.strip_prefix(key)?.trim_start().strip_prefix('=')?;
        Some(value.trim())
    })
}

/// Splits a command, which is a slice of `config`, into words. supervisord uses no shell for that.
fn split_command(command: &str, config: &str, locator: &Locator) -> Vec<Text> {
    let offset = range_of(command, config).start;
    words::unquoted(command)
        .map(|(word, range)| {
            Text::new(word, locator.span(offset + range.start..offset + range.end))
        })
        .collect()
}
