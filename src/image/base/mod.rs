//! The base of an image, and what the table of public base images says about it.

mod bash;
mod mirror;
mod table;

use self::table::{Lacks, Row, Sh};
use crate::context::{Settings, names_image};
use crate::image::windows;
use crate::shell::{BashVersion, Flavour};
use crate::source::{Text, paths};
use crate::syntax::image_name::ImageName;

/// The tools, apart from `sh`, about which the table says whether an image has them.
const TRACKED_TOOLS: [&str; 5] = ["bash", "sleep", "curl", "wget", "kill"];

/// The image that a build starts from.
#[derive(Clone)]
pub(crate) struct Base {
    /// The name as the files give it.
    pub name: Text,
    row: Option<&'static Row>,
    bash_version: Option<BashVersion>,
    /// Whether its name or tag says that it is built on Windows.
    pub(super) is_windows: bool,
    /// Whether a Windows host that pulls the same tag may get a Windows build.
    may_have_windows_build: bool,
}

/// The variables of base images that Dockerfiles use in the paths to which they copy config. Each
/// row has the image, the variable and its value.
const VARIABLES: [(&str, &str, &str); 5] = [
    ("jetty", "JETTY_BASE", "/var/lib/jetty"),
    ("jetty", "JETTY_HOME", "/usr/local/jetty"),
    ("tomcat", "CATALINA_HOME", "/usr/local/tomcat"),
    ("php", "PHP_INI_DIR", "/usr/local/etc/php"),
    ("wordpress", "PHP_INI_DIR", "/usr/local/etc/php"),
];

impl Base {
    /// Looks up a base image. The settings may say which public image a private one is like.
    pub(crate) fn new(name: Text, settings: &Settings) -> Self {
        let like = settings
            .images
            .iter()
            .filter(|image| names_image(&image.name, &name))
            .find_map(|image| image.like.as_deref());
        let public_name = like.unwrap_or(&name).to_ascii_lowercase();

        Self {
            name,
            row: table::find(&public_name),
            bash_version: bash::version_in(&public_name),
            is_windows: windows::is_image_name(&public_name),
            may_have_windows_build: windows::may_share_tag(&public_name),
        }
    }

    /// Whether the table has a row for this image.
    pub(crate) fn is_known(&self) -> bool {
        self.row.is_some()
    }

    /// Whether its tag says that it is built on Alpine, as `17-alpine` does for any image.
    pub(super) fn is_alpine_variant(&self) -> bool {
        let tag = ImageName::new(&self.name).tag;
        tag.is_some_and(|tag| tag.contains("alpine"))
    }

    /// Whether it is Node's official image, whose `yarn` is Yarn 1.
    pub(super) fn is_official_node(&self) -> bool {
        ImageName::new(&self.name).repository() == "node"
    }

    /// Whether the image is a known one, and its tag has no build for Windows.
    pub(super) fn is_surely_linux(&self) -> bool {
        self.is_known() && !self.may_have_windows_build
    }

    /// Whether the image holds a runtime and nothing else, as a distroless one does.
    pub(super) fn is_bare(&self) -> bool {
        self.row
            .is_some_and(|row| matches!(row.lacks, Lacks::Everything))
    }

    /// Whether the image has a program, given by name or path. The answer is `None` for all but the
    /// shells and a few tools.
    pub(super) fn has(&self, program: &str) -> Option<bool> {
        let row = self.row?;
        let name = paths::name(program);
        let is_present = row.has.contains(&name);
        let is_absent = match &row.lacks {
            Lacks::Everything => TRACKED_TOOLS.contains(&name),
            Lacks::Tools(tools) => tools.contains(&name),
        };

        // Distroless debug images keep their tools in `/busybox`, so the usual paths fail.
        let is_usual_path = program.starts_with("/bin/") || program.starts_with("/usr/bin/");
        if row.sh == Some(Sh::BusyboxOnPath) && is_usual_path {
            let is_tracked = is_present || is_absent || matches!(name, "sh" | "ash");
            return is_tracked.then_some(false);
        }

        if name == "sh" {
            Some(row.sh? != Sh::Absent)
        } else if is_absent {
            Some(false)
        } else if is_present {
            Some(true)
        } else {
            None
        }
    }

    /// Returns the shell that a file name such as `sh` or `bash` starts.
    pub(super) fn shell(&self, name: &str) -> Flavour {
        let version = self.bash_version;
        let sh = self.row.and_then(|row| row.sh);

        match (name, sh) {
            ("bash", _) => Flavour::Bash {
                version,
                posix: false,
            },
            ("sh", Some(Sh::Bash)) => Flavour::Bash {
                version,
                posix: true,
            },
            ("sh" | "dash", Some(Sh::Dash)) => Flavour::Dash,
            ("ash", _) | ("sh", Some(Sh::Busybox | Sh::BusyboxOnPath)) => Flavour::Busybox,
            ("sh", None) if self.is_alpine_variant() => Flavour::Busybox,
            _ => Flavour::Unknown,
        }
    }

    /// Returns the image's ENTRYPOINT, if the table knows it. It is empty if the image has none.
    pub(super) fn entrypoint(&self) -> Option<Vec<Text>> {
        Some(self.located(self.row?.entrypoint.as_ref()?))
    }

    /// Returns the image's CMD, if the table knows it. It is empty if the image has none.
    pub(super) fn command(&self) -> Option<Vec<Text>> {
        Some(self.located(self.row?.command.as_ref()?))
    }

    /// Yields the names and values of those of its variables that are known.
    pub(super) fn variables(&self) -> impl Iterator<Item = (Text, Text)> {
        let image = ImageName::new(&self.name).last_name();
        let rows = VARIABLES
            .iter()
            .filter(move |row| self.is_known() && row.0 == image);
        let at = self.name.span;
        rows.map(move |&(_, name, value)| (Text::new(name, at), Text::new(value, at)))
    }

    pub(super) fn stop_signal(&self) -> Option<&'static str> {
        self.row?.stop_signal
    }

    /// Places words from the table at the base's name, since no line of the files holds them.
    fn located(&self, words: &[&str]) -> Vec<Text> {
        words
            .iter()
            .map(|word| Text::new(*word, self.name.span))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{Span, UNKNOWN};

    fn base(name: &str) -> Base {
        Base::new(Text::new(name, Span::NOWHERE), &Settings::default())
    }

    #[test]
    fn the_tag_picks_the_variant() {
        let alpine = base("docker.io/library/eclipse-temurin:21-jre-alpine@sha256:0a");
        assert_eq!(alpine.shell("sh"), Flavour::Busybox);

        let ubuntu = base("eclipse-temurin:21-jre");
        assert_eq!(ubuntu.shell("sh"), Flavour::Dash);

        let unknown = base(&format!("eclipse-temurin:{UNKNOWN}"));
        assert_eq!(unknown.shell("sh"), Flavour::Unknown);
    }

    #[test]
    fn sh_is_bash_on_azure_linux_and_in_the_application_images_of_ubi() {
        for name in [
            "mcr.microsoft.com/azurelinux/base/python:3.12",
            "mcr.microsoft.com/cbl-mariner/base/core:2.0",
            "mcr.microsoft.com/azure-cli:cbl-mariner2.0",
            "registry.access.redhat.com/ubi8/nginx-120",
            "registry.access.redhat.com/ubi9/python-311:1",
        ] {
            let shell = base(name).shell("sh");
            assert!(matches!(shell, Flavour::Bash { .. }), "{name}");
        }

        for name in [
            "mcr.microsoft.com/azure-cli:2.50.0",
            "mcr.microsoft.com/azurelinux/distroless/python:3.12",
        ] {
            assert_eq!(base(name).shell("sh"), Flavour::Unknown, "{name}");
        }
    }

    #[test]
    fn a_name_that_only_resembles_a_public_one_is_not_known() {
        let private = base("example.com/eclipse-temurin-hardened:21");
        assert_eq!(private.has("sleep"), None);
    }

    #[test]
    fn a_mirror_serves_the_public_image() {
        let cases = [
            ("harbor.example/dockerhub/eclipse-temurin:21", Some(true)),
            ("docker-remote.example.com/node:22", Some(true)),
            ("example.com/cache/gcr.io/distroless/static", Some(false)),
            ("example.com/mirror/docker.io/alpine:3", Some(true)),
            ("ghcr.io/nginxinc/nginx-unprivileged:1.27", Some(true)),
            ("example.com/shop/node:22", None),
            ("example.com/proxy/nginx:1.27", None),
            ("example.com/mirror/shop/node:22", None),
        ];
        for (name, has_shell) in cases {
            assert_eq!(base(name).has("sh"), has_shell, "{name}");
        }
    }

    #[test]
    fn a_distroless_debug_image_has_its_tools_outside_bin() {
        let debug = base("gcr.io/distroless/java21-debian12:debug");
        assert_eq!(debug.has("sh"), Some(true));
        assert_eq!(debug.has("/bin/sh"), Some(false));
        assert_eq!(debug.has("/busybox/sleep"), Some(true));
    }
}
