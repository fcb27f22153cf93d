//! What is known about public base images. The knowledge itself is in `bases.tsv`.

use std::sync::LazyLock;

use crate::context::{Settings, names_image};
use crate::shell::Flavour;
use crate::source::{Text, UNKNOWN, paths};
use crate::syntax::image_name::ImageName;

/// Words in an image's name that date its bash, from each distribution's package lists.
const BASH_VERSIONS: [(&str, Option<u8>); 6] = [
    (
        "al2023 amazonlinux:2023 ubi9 ubi10 oraclelinux9 jammy noble bullseye bookworm trixie 22.04 24.04 debian:1 alpine",
        Some(51),
    ),
    (
        "focal buster 20.04 ubi8 oraclelinux8 bionic 18.04 stretch",
        Some(44),
    ),
    ("centos:7 centos7 amazonlinux:2 -al2 oraclelinux7", Some(42)),
    (
        "amazoncorretto centos rocky alma oracle openjdk: java: adoptopenjdk ubi mariner",
        None,
    ),
    (
        "eclipse-temurin python node golang debian ubuntu nginx sapmachine zulu semeru dotnet",
        Some(51),
    ),
    ("", None),
];

struct Row {
    /// Pairs of a name pattern and a tag pattern.
    patterns: Vec<(String, String)>,
    cells: Vec<&'static str>,
}

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let cells: Vec<&str> = line.split('\t').collect();
        let split = |pattern: String| {
            pattern
                .split_once(':')
                .map_or((pattern.clone(), "*".into()), |(name, tag)| {
                    (name.into(), tag.into())
                })
        };
        Row {
            patterns: choices(cells[0]).into_iter().map(split).collect(),
            cells,
        }
    };
    include_str!("bases.tsv")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(row)
        .collect()
});

fn choices(pattern: &str) -> Vec<String> {
    let Some((before, (options, after))) = pattern
        .split_once('{')
        .and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return vec![pattern.into()];
    };
    options
        .split(',')
        .flat_map(|option| choices(&[before, option, after].concat()))
        .collect()
}

#[derive(Clone)]
pub struct Base {
    pub name: Text,
    row: Option<&'static Row>,
    bash_version: Option<u8>,
}

impl Base {
    pub fn new(name: Text, settings: &Settings) -> Self {
        let described = settings
            .images
            .iter()
            .filter(|image| names_image(&image.name, &name))
            .find_map(|image| image.like.as_deref());
        let public = described.unwrap_or(&name).to_ascii_lowercase();
        let image = ImageName::new(&public);
        let tag = image.tag.or(image.digest.is_none().then_some("latest"));
        let tag = tag.filter(|tag| !tag.ends_with(UNKNOWN) || tag.contains("alpine"));
        let repository = image.repository();
        let mut rows = ROWS.iter().filter(|row| {
            row.patterns
                .iter()
                .any(|(name, _)| paths::wildcard(name, repository))
        });
        let row = match tag {
            Some(tag) => rows.find(|row| {
                row.patterns.iter().any(|(name, tags)| {
                    paths::wildcard(name, repository) && paths::wildcard(tags, tag)
                })
            }),
            // With the tag unknown, the image is known only if it has one variant for production.
            None => match rows
                .filter(|row| !row.cells[0].contains("debug"))
                .collect::<Vec<_>>()[..]
            {
                [only] => Some(only),
                _ => None,
            },
        };
        let dated = BASH_VERSIONS
            .iter()
            .find(|(words, _)| words.split(' ').any(|word| public.contains(word)));
        Self {
            name,
            row,
            bash_version: dated.and_then(|(_, version)| *version),
        }
    }

    pub fn is_known(&self) -> bool {
        self.row.is_some()
    }

    fn cell(&self, index: usize) -> Option<&'static str> {
        self.row
            .map(|row| row.cells[index])
            .filter(|cell| *cell != "?")
    }

    /// Whether `program`, a name or a path, is there. Only shells and a few tools are known.
    pub fn has(&self, program: &str) -> Option<bool> {
        let name = paths::name(program);
        let shell = self.cell(1);
        if shell == Some("applets")
            && program.starts_with("/bin/") | program.starts_with("/usr/bin/")
        {
            return (name == "sh" || self.cell(2)?.contains(name) || self.cell(3)?.contains(name))
                .then_some(false);
        }
        match (name, self.cell(3)?) {
            ("sh", _) => shell.map(|shell| shell != "none"),
            ("bash" | "sleep" | "curl" | "wget" | "kill", "all") => Some(false),
            (_, lacks) if lacks.split(',').any(|tool| tool == name) => Some(false),
            _ => self
                .cell(2)?
                .split(',')
                .any(|tool| tool == name)
                .then_some(true),
        }
    }

    /// Whether it holds a runtime and nothing else.
    pub fn is_bare(&self) -> bool {
        self.cell(3) == Some("all")
    }

    /// The shell that a name such as `sh` or `bash` starts.
    pub fn shell(&self, name: &str) -> Flavour {
        match (name, self.cell(1)) {
            ("bash", _) => Flavour::Bash {
                version: self.bash_version,
                posix: false,
            },
            ("sh", Some("bash")) => Flavour::Bash {
                version: self.bash_version,
                posix: true,
            },
            ("sh" | "dash", Some("dash")) => Flavour::Dash,
            ("ash", _) | ("sh", Some("busybox" | "applets")) => Flavour::Busybox,
            _ => Flavour::Unknown,
        }
    }

    fn words(&self, index: usize) -> Option<Vec<Text>> {
        Some(
            self.cell(index)?
                .split(' ')
                .filter(|word| *word != "-")
                .map(|word| Text::new(word, self.name.span))
                .collect(),
        )
    }

    pub fn entrypoint(&self) -> Option<Vec<Text>> {
        self.words(4)
    }

    pub fn command(&self) -> Option<Vec<Text>> {
        self.words(5)
    }

    pub fn stop_signal(&self) -> Option<&'static str> {
        self.cell(6)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn base(name: &str) -> Base {
        Base::new(Text::new(name, Default::default()), &Settings::default())
    }

    #[test]
    fn every_row_is_whole_and_names_its_source() {
        assert!(
            ROWS.iter()
                .all(|row| row.cells.len() == 8 && row.cells.iter().all(|cell| !cell.is_empty()))
        );
    }

    #[test]
    fn the_tag_picks_the_variant() {
        assert_eq!(
            base("docker.io/library/eclipse-temurin:21-jre-alpine@sha256:0a").shell("sh"),
            Flavour::Busybox
        );
        assert_eq!(base("eclipse-temurin:21-jre").shell("sh"), Flavour::Dash);
        assert_eq!(
            base("eclipse-temurin:\u{fffc}").shell("sh"),
            Flavour::Unknown
        );
        assert_eq!(
            base("example.com/eclipse-temurin-hardened:21").has("sleep"),
            None
        );
        let debug = base("gcr.io/distroless/java21-debian12:debug");
        assert_eq!(
            ["sh", "/bin/sh", "/busybox/sleep"].map(|program| debug.has(program)),
            [true, false, true].map(Some)
        );
    }
}
