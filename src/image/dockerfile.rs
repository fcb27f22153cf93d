//! The image that a Dockerfile's shipped stage gives.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::files::Origin;
use super::{Base, Image, Layer, almost_json};
use crate::build::recipes::DockerBuild;
use crate::context::Context;
use crate::shell::signal_name;
use crate::source::{Fact, Label, Text, UNKNOWN, paths};
use crate::syntax::SyntaxError;
use crate::syntax::dockerfile::{self, Instruction};
use crate::syntax::words::{self, Variable};

const STAGE_LIMIT: usize = 255;

#[derive(Clone)]
struct Stage {
    name: String,
    image: Image,
    shell: Option<Vec<Text>>,
    arguments: FxHashMap<String, Text>,
    /// Whether CMD was set in this very stage.
    owns_command: bool,
    deferred: Vec<Instruction>,
}

struct Build<'a> {
    context: &'a Context<'a>,
    recipe: &'a DockerBuild,
    /// The folders that the build context may be, likeliest first.
    roots: Arc<[String]>,
    global: FxHashMap<String, Text>,
    done: Vec<Stage>,
}

impl Image {
    pub fn from_dockerfile(context: &Context, recipe: &DockerBuild) -> Option<Self> {
        let (store, text) = (context.store, context.read(recipe.file)?);
        let is_template = text.contains("{{") || text.contains("{%") || text.contains("<%");
        let complain = |error: SyntaxError| {
            (!is_template).then(|| context.malformed("this Dockerfile", &error))
        };
        let instructions = dockerfile::parse(text, recipe.file)
            .map_err(complain)
            .ok()?;
        let guesses = paths::ancestors(store.folder(recipe.file))
            .take_while(|folder| store.is_inside_roots(folder))
            .map(str::to_owned);
        let roots = recipe.context.clone().into_iter().chain(guesses).collect();
        let mut build = Build {
            context,
            recipe,
            roots,
            global: FxHashMap::default(),
            done: Vec::new(),
        };

        let mut current: Option<Stage> = None;
        for instruction in &instructions {
            match (&mut current, instruction.keyword) {
                (Some(stage), _) if instruction.is_deferred => {
                    stage.deferred.push(instruction.clone())
                }
                (Some(stage), "FROM")
                    if recipe
                        .target
                        .as_ref()
                        .is_some_and(|target| target.eq_ignore_ascii_case(&stage.name)) =>
                {
                    break;
                }
                (_, "FROM") if build.done.len() >= STAGE_LIMIT => {
                    complain(SyntaxError::new(
                        instruction.span,
                        format!("it has more than the limit of {STAGE_LIMIT} stages"),
                    ));
                    return None;
                }
                (_, "FROM") => {
                    build.done.extend(current.take());
                    current = Some(build.start(instruction));
                }
                (Some(stage), _) => build.apply(stage, instruction),
                (None, _) => {
                    let declared =
                        build.arguments(instruction, &|name| variable(build.global.get(name)));
                    build.global.extend(declared);
                }
            }
        }
        current.map(|stage| stage.image)
    }
}

fn variable(value: Option<&Text>) -> Variable {
    value.map_or(Variable::Unseen, |value| Variable::Set(value.to_string()))
}

impl Stage {
    fn variable(&self, name: &str) -> Variable {
        variable(
            self.arguments
                .get(name)
                .or(self.image.environment.value(name)),
        )
    }

    fn expand(&self, word: &str) -> String {
        words::expand(word, &|name: &str| self.variable(name))
    }
}

impl Build<'_> {
    /// The `NAME=value` words of an ARG or ENV.
    fn assignments(
        &self,
        instruction: &Instruction,
        lookup: &dyn Fn(&str) -> Variable,
    ) -> Vec<(Text, Option<Text>)> {
        let (text, locator) = (
            &instruction.arguments,
            self.context.store.locator(&instruction.arguments),
        );
        let value = |range: std::ops::Range<usize>| {
            Text::new(
                words::expand(&text[range.clone()], &lookup),
                locator.span(range),
            )
        };
        match &words::split(text)[..] {
            [name, first, ..]
                if instruction.keyword == "ENV" && !text[name.clone()].contains('=') =>
            {
                vec![(
                    locator.text(text, name.clone()),
                    Some(value(first.start..text.len())),
                )]
            }
            all => (all.iter())
                .map(
                    |word| match text[word.clone()].find('=').map(|at| word.start + at) {
                        Some(equals) => {
                            (value(word.start..equals), Some(value(equals + 1..word.end)))
                        }
                        None => (value(word.clone()), None),
                    },
                )
                .collect(),
        }
    }

    fn arguments(
        &self,
        instruction: &Instruction,
        lookup: &dyn Fn(&str) -> Variable,
    ) -> Vec<(String, Text)> {
        let resolve = |(name, default): (Text, Option<Text>)| {
            let given = self
                .recipe
                .arguments
                .iter()
                .rfind(|(own, _)| own == name.as_str())
                .map(|(_, value)| Text::new(value.as_str(), name.span));
            Some((
                name.to_string(),
                given
                    .or(default)
                    .or_else(|| self.global.get(name.as_str()).cloned())?,
            ))
        };
        self.assignments(instruction, lookup)
            .into_iter()
            .filter_map(resolve)
            .collect()
    }

    fn stage(&self, name: &str) -> Option<&Stage> {
        let by_number = || self.done.get(name.parse::<usize>().ok()?);
        self.done
            .iter()
            .rfind(|stage| stage.name.eq_ignore_ascii_case(name))
            .or_else(by_number)
    }

    fn start(&self, from: &Instruction) -> Stage {
        let text = &from.arguments;
        let mut words = words::split(text)
            .into_iter()
            .filter(|word| !text[word.clone()].starts_with("--"));
        let written = self
            .context
            .store
            .locator(text)
            .text(text, words.next().unwrap_or(0..0));
        let base = Text::new(
            words::expand(&written, &|name: &str| variable(self.global.get(name))),
            written.span,
        );
        let name = words.nth(1).map_or("", |name| &text[name]).to_owned();
        if let Some(parent) = self.stage(&base).filter(|_| !base.is_empty()) {
            let mut stage = Stage {
                name,
                owns_command: false,
                deferred: Vec::new(),
                ..parent.clone()
            };
            parent
                .deferred
                .iter()
                .for_each(|instruction| self.apply(&mut stage, instruction));
            return stage;
        }
        let argument = self
            .global
            .iter()
            .filter(|(name, _)| written.contains(name.as_str()))
            .map(|(_, value)| value.span)
            .min();
        let base_reason = argument.map(|at| Label::new(at, "the base comes from this argument"));
        let image = Image {
            is_fully_known: true,
            base_reason,
            ..Image::of(Base::new(base, self.context.settings))
        };
        Stage {
            name,
            image,
            shell: None,
            arguments: FxHashMap::default(),
            owns_command: false,
            deferred: Vec::new(),
        }
    }

    fn apply(&self, stage: &mut Stage, instruction: &Instruction) {
        let text = &instruction.arguments;
        let exec_form = || dockerfile::exec_form(text, &self.context.store.locator(text));
        match instruction.keyword {
            "ARG" => {
                let declared = self.arguments(instruction, &|name| stage.variable(name));
                stage.arguments.extend(declared);
            }
            "ENV" => {
                for (name, value) in self.assignments(instruction, &|name| stage.variable(name)) {
                    // During the build, the later of an ARG and an ENV wins.
                    stage.arguments.remove(name.as_str());
                    stage
                        .image
                        .environment
                        .export(name, value.unwrap_or_default());
                }
            }
            "WORKDIR" => {
                stage.image.directory = paths::join(&stage.image.directory, &stage.expand(text))
            }
            "EXPOSE" => stage.image.exposes_port = true,
            "SHELL" => stage.shell = exec_form(),
            "STOPSIGNAL" => {
                stage.image.stop_signal = match stage.expand(text) {
                    signal if signal.contains(UNKNOWN) => {
                        Fact::unknown("it comes from a build argument", Some(text.span))
                    }
                    signal => Fact::stated(signal_name(&signal), text.span),
                };
            }
            "CMD" | "ENTRYPOINT" => {
                let argv = exec_form()
                    .map(|argv| {
                        argv.into_iter()
                            .skip_while(|word| word.is_empty())
                            .collect()
                    })
                    .unwrap_or_else(|| {
                        stage.image.almost_json.extend(almost_json::find(text));
                        let default = || {
                            ["/bin/sh", "-c"]
                                .map(|word| Text::new(word, instruction.span))
                                .to_vec()
                        };
                        [
                            stage.shell.clone().unwrap_or_else(default),
                            vec![text.clone()],
                        ]
                        .concat()
                    });
                if instruction.keyword == "CMD" {
                    (stage.image.command, stage.owns_command) = (Some(argv), true);
                } else {
                    stage.image.entrypoint = Some(argv);
                    stage.image.command = stage
                        .image
                        .command
                        .take()
                        .filter(|_| stage.owns_command)
                        .or(Some(Vec::new()));
                }
            }
            "COPY" | "ADD" => self.copy(stage, instruction),
            "RUN" => {
                let bodies = instruction.heredocs.iter().map(|(_, body)| body.as_str());
                stage.image.layers.push(Layer::Run(
                    std::iter::once(text.as_str())
                        .chain(bodies)
                        .collect::<Vec<_>>()
                        .join("\n")
                        .into(),
                ));
                // `RUN cat <<EOF > /start.sh`
                let target = text
                    .split_once('>')
                    .filter(|(_, rest)| !rest.starts_with('>'))
                    .and_then(|(_, rest)| rest.split_whitespace().next());
                if let (Some(target), [(_, body)], true) =
                    (target, &instruction.heredocs[..], text.contains("cat "))
                {
                    let to = paths::join(&stage.image.directory, &stage.expand(target));
                    stage.image.layers.push(Layer::Copy {
                        from: paths::name(&to).into(),
                        to,
                        into_folder: false,
                        origin: inline(body, text),
                    });
                }
            }
            _ => {}
        }
    }

    fn copy(&self, stage: &mut Stage, instruction: &Instruction) {
        let text = &instruction.arguments;
        let ranges = words::split(text);
        let flags = ranges
            .iter()
            .take_while(|word| text[(*word).clone()].starts_with("--"))
            .count();
        let rest = ranges.get(flags).map_or("", |first| &text[first.start..]);
        let listed = serde_json::from_str::<Vec<String>>(rest)
            .ok()
            .unwrap_or_else(|| {
                ranges[flags..]
                    .iter()
                    .map(|word| text[word.clone()].into())
                    .collect()
            });
        let Some((target, sources)) = listed.split_last() else {
            return;
        };
        let other = ranges[..flags]
            .iter()
            .find_map(|flag| text[flag.clone()].strip_prefix("--from="))
            .map(|name| stage.expand(name));
        let target = stage.expand(target);
        let into_folder = target.ends_with(['/', '.']) || sources.len() > 1;
        let to = paths::join(&stage.image.directory, &target);
        let mut heredocs = instruction.heredocs.iter();
        for source in sources {
            let (from, origin) = match (
                source.starts_with("<<").then(|| heredocs.next()).flatten(),
                &other,
            ) {
                (Some((name, body)), _) => (name.clone(), inline(body, text)),
                (None, Some(name)) => (
                    stage.expand(source),
                    self.stage(name).map_or(Origin::Elsewhere, |other| {
                        Origin::Stage(other.image.layers.as_slice().into())
                    }),
                ),
                (None, None)
                    if instruction.keyword == "ADD"
                        && [".tar", ".tgz", "://"]
                            .iter()
                            .any(|mark| source.contains(mark)) =>
                {
                    (stage.expand(source), Origin::Elsewhere)
                }
                (None, None) => (stage.expand(source), Origin::Context(self.roots.clone())),
            };
            let keeps_parents = ranges[..flags]
                .iter()
                .any(|flag| text[flag.clone()].starts_with("--parents"));
            let to = if keeps_parents {
                paths::join(&to, paths::parent(from.trim_start_matches('/')))
            } else {
                to.clone()
            };
            stage.image.layers.push(Layer::Copy {
                from,
                to,
                into_folder,
                origin,
            });
        }
    }
}

/// An unquoted heredoc is expanded at build time, so its script escapes what is meant for later.
fn inline(body: &Text, instruction: &str) -> Origin {
    let is_quoted = [
        "<<\"", "<<'", "<<-\"", "<<-'", "<< '", "<< \"", "<<\\", "<<-\\",
    ]
    .iter()
    .any(|mark| instruction.contains(mark));
    Origin::Inline(if is_quoted {
        body.clone()
    } else {
        Text::new(body.replace("\\$", "$"), body.span)
    })
}
