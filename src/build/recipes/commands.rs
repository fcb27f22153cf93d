//! `docker build` and its kin, in scripts, Makefiles and pipeline steps.

use super::{Author, Builder, DockerBuild, Findings, Recipe};
use crate::shell::{self, Environment, Machine, State, option_values};
use crate::source::{FileId, Span, Store, Text, UNKNOWN, paths};
use crate::syntax::yaml::template;
use crate::syntax::{contains, lines};

const MARKS: [&str; 14] = [
    "jib.from.image",
    "build-image.",
    "bootBuildImage",
    "docker build",
    "docker image build",
    "docker tag",
    "podman build",
    "buildah b",
    "nerdctl build",
    "acr build",
    "pack build",
    "kaniko/executor",
    "-Dimage=",
    "imageName=",
];

/// Options of those commands that take no value, so that what follows is the context.
const SWITCHES: [&str; 11] = [
    "--no-cache",
    "--pull",
    "--push",
    "--load",
    "--rm",
    "--force-rm",
    "--squash",
    "--quiet",
    "-q",
    "--compress",
    "--publish",
];

pub(super) fn builds_images(text: &str) -> bool {
    MARKS.iter().any(|mark| contains(text, mark))
}

struct Repository<'a>(&'a Store);

impl Machine for Repository<'_> {
    fn read(&self, path: &str) -> Option<Text> {
        self.0.find(path).map(|file| self.0.whole(file))
    }
}

pub(super) fn in_file(store: &Store, file: FileId, found: &mut Findings) {
    let text = store.text(file);
    if !builds_images(text) {
        return;
    }
    let scripts = if store.name(file).contains('.') {
        vec![store.whole(file)]
    } else {
        embedded_commands(text, file)
    };
    // A script is run from its own folder or from one above, and only the right one finds a Dockerfile.
    for folder in paths::ancestors(store.folder(file))
        .take_while(|folder| store.is_inside_roots(folder))
        .take(4)
    {
        found.retags.clear();
        scripts.iter().for_each(|script| {
            run(
                store,
                script,
                Environment::default(),
                folder,
                Author::Script,
                found,
            )
        });
        if !found.recipes.is_empty() {
            break;
        }
    }
}

/// The build commands of a Makefile or Jenkinsfile, with its simple variables filled in.
fn embedded_commands(text: &str, file: FileId) -> Vec<Text> {
    let joined = text.replace("\\\n", "  ");
    let assignments = joined
        .lines()
        .filter_map(|line| line.split_once('='))
        .take(500)
        .map(|(name, value)| {
            (
                name.trim_end_matches([':', '?', ' '])
                    .rsplit([' ', '\t'])
                    .next()
                    .unwrap_or(""),
                value.trim().trim_matches(['"', '\'']),
            )
        });
    let variables: Vec<_> = assignments.collect();
    let command = |(start, line): (usize, &str)| {
        let from = ["cd ", "docker", "podman", "pack ", "./", "mvn"]
            .iter()
            .filter_map(|word| line.find(word))
            .min()
            .unwrap_or(0);
        let mut command = line[from..]
            .split("\" }")
            .next()
            .unwrap_or("")
            .trim_end_matches(['"', '\'', ' '])
            .to_owned();
        for (name, value) in variables.iter().rev() {
            if command.len() < 4096 {
                command = command
                    .replace(&format!("$({name})"), value)
                    .replace(&format!("${{{name}}}"), value);
            }
        }
        // Jenkins' `dir("x") { … }`, if its block is still open.
        let block = joined[..start + from]
            .rsplit_once("dir(")
            .map(|(_, block)| block)
            .filter(|block| block.matches('{').count() > block.matches('}').count());
        let enter = block
            .and_then(|block| block.split_once(')'))
            .map(|(folder, _)| format!("cd {folder}; "))
            .unwrap_or_default();
        Text::new(
            template::blank_placeholders(&(enter + &command)),
            Span::new(file, start + from..start + line.len()),
        )
    };
    lines(&joined)
        .filter(|(_, line)| builds_images(line) && !line.trim_start().starts_with(['#', '/']))
        .map(command)
        .collect()
}

pub(super) fn run(
    store: &Store,
    script: &Text,
    mut environment: Environment,
    folder: &str,
    author: Author,
    found: &mut Findings,
) {
    environment.open = true;
    let arguments = [
        Text::new(store.path(script.span.file), script.span),
        Text::new(UNKNOWN.to_string(), script.span),
    ];
    for call in shell::evaluate(
        store,
        &Repository(store),
        script,
        State::new(environment, folder, &arguments),
    )
    .calls
    {
        command(store, &call.argv, &call.state.directory, author, found);
    }
}

pub(super) fn command(
    store: &Store,
    argv: &[Text],
    folder: &str,
    author: Author,
    found: &mut Findings,
) {
    let values = |names: &'static [&str]| option_values(argv, names);
    let path = |names| values(names).last().map(|path| paths::join(folder, &path));
    let position = |words: &[&str]| {
        argv.iter()
            .take(4)
            .position(|word| words.contains(&word.as_str()))
    };
    let positional = |verb: usize| {
        let is_value = |index: usize| {
            argv[index - 1].starts_with('-')
                && !argv[index - 1].contains('=')
                && !SWITCHES.contains(&argv[index - 1].as_str())
        };
        (verb + 1..argv.len())
            .filter(|&index| !argv[index].starts_with('-') && !is_value(index))
            .map(|index| &argv[index])
            .collect::<Vec<_>>()
    };
    let of_module = |image: Text, builder, module: Option<String>| Recipe {
        image,
        builder,
        module: module.or(Some(folder.into())),
        author,
    };

    let last = |names| values(names).last();
    let module = path(&["-pl", "-p"]);
    // With only its base given, the image is named as the module is.
    let named = |names, base: &Option<Text>| {
        last(names).or_else(|| {
            Some(Text::new(
                paths::name(module.as_deref().unwrap_or(folder)),
                base.as_ref()?.span,
            ))
        })
    };
    let is_gradle = argv.iter().any(|word| word.ends_with("bootBuildImage"));
    let base = last(&["-Djib.from.image"]);
    let builder = last(&["-Dspring-boot.build-image.runImage", "--runImage"]).or_else(|| {
        last(if is_gradle {
            &["--builder"]
        } else {
            &["-Dspring-boot.build-image.builder"]
        })
    });

    if let Some(image) = named(&["-Dimage", "-Djib.to.image"], &base) {
        found
            .recipes
            .push(of_module(image, Builder::Jib(base), module));
    } else if let Some(image) = named(
        &["-Dspring-boot.build-image.imageName", "--imageName"],
        &builder,
    ) {
        found
            .recipes
            .push(of_module(image, Builder::Buildpack(builder), module));
    } else if let Some([old, new]) = position(&["tag"]).map(positional).as_deref() {
        found.retags.push(((*old).clone(), (*new).clone()));
    } else if let Some(verb) = position(&["build"]).filter(|_| position(&["pack"]).is_some()) {
        let builder = values(&["--builder", "-B"])
            .last()
            .map_or(Builder::OfModule, |builder| {
                Builder::Buildpack(Some(builder))
            });
        found.recipes.extend(
            positional(verb)
                .first()
                .map(|&image| of_module(image.clone(), builder, path(&["--path", "-p"]))),
        );
    } else if let Some(verb) = position(&["build", "bud", "/kaniko/executor"]) {
        let context = path(&["--context"]).or_else(|| {
            positional(verb)
                .iter()
                .rfind(|word| word.is_known())
                .map(|word| paths::join(folder, word))
        });
        let dockerfile = path(&["-f", "--file", "--dockerfile"]);
        let context =
            context.or_else(|| dockerfile.as_deref().map(|file| paths::parent(file).into()));
        let Some(mut build) =
            context.and_then(|context| DockerBuild::find(store, context, dockerfile))
        else {
            return;
        };
        build.arguments = values(&["--build-arg"])
            .filter_map(|pair| {
                pair.split_once('=')
                    .map(|(name, value)| (name.into(), value.into()))
            })
            .collect();
        build.target = values(&["--target"])
            .last()
            .map(|target| target.to_string());
        found.recipes.extend(
            values(&["-t", "--tag", "--destination", "--image"])
                .map(|image| Recipe::docker(image, build.clone(), author)),
        );
    }
}
