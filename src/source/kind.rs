//! Classifies files by their names, so that most of them never have to be opened.

use super::Ecosystem;

/// What a file is, as far as its name says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    /// YAML or JSON: a manifest, or a file that says how an image is built.
    Data,
    Kustomization,
    /// The `Chart.yaml` of a Helm chart.
    Chart,
    Dockerfile,
    Pom,
    /// A `build.gradle`, in Groovy or Kotlin.
    Gradle,
    /// The build file of a module outside the JVM.
    OtherBuild,
    /// A JVM app's config, such as `application.yml` or `bootstrap-prod.properties`.
    AppConfig,
    /// A shell script, Makefile, Jenkinsfile or Bake file, which may build an image.
    Script,
    /// Java or Kotlin source code.
    JvmSource,
    Other,
}

/// Extensions that mark a file as a template, as in `deployment.yaml.tmpl` and `deployment.tmpl`.
const TEMPLATE_EXTENSIONS: [&str; 9] = [
    "envsubst", "erb", "j2", "jinja", "jinja2", "template", "tftpl", "tmpl", "tpl",
];

/// Extensions of files that are about a Dockerfile, or are templates for one.
const NOT_DOCKERFILES: &[&str] = &[
    "adoc",
    "bak",
    "dockerignore",
    "ejs",
    "erb",
    "ftl",
    "gif",
    "hbs",
    "html",
    "in",
    "j2",
    "jinja",
    "jpeg",
    "jpg",
    "json",
    "md",
    "mustache",
    "orig",
    "pdf",
    "png",
    "qute",
    "rst",
    "sh",
    "snap",
    "svg",
    "swp",
    "template",
    "tmpl",
    "toml",
    "tpl",
    "txt",
    "vm",
    "xml",
    "yaml",
    "yml",
];

/// Extensions with which `Dockerfile.py` may be source code, or the Dockerfile of an app in that
/// language.
const LANGUAGE_EXTENSIONS: [&str; 6] = ["go", "js", "py", "rb", "rs", "ts"];

/// Extensions of the source code that is read outside the JVM.
const OTHER_SOURCE_EXTENSIONS: [&str; 13] = [
    "cjs", "cs", "cts", "go", "js", "jsx", "mjs", "mts", "py", "rb", "rs", "ts", "tsx",
];

impl FileKind {
    /// Classifies a file by its name, without the folder.
    pub(crate) fn of(name: &str) -> Self {
        let lower = name.to_ascii_lowercase();
        let (stem, extension) = lower.rsplit_once('.').unwrap_or((&lower, ""));

        match (stem, extension) {
            ("kustomization", "yaml" | "yml" | "") => Self::Kustomization,
            // Helm accepts only this spelling.
            ("chart", "yaml") if name == "Chart.yaml" => Self::Chart,
            ("pom", "xml") => Self::Pom,
            ("build", "gradle") | ("build.gradle", "kts") => Self::Gradle,
            _ if Ecosystem::of_build_file(&lower).is_some() => Self::OtherBuild,
            // Lock files are large, and never hold a manifest.
            ("package-lock" | "pnpm-lock", _) => Self::Other,
            (_, "yaml" | "yml" | "properties") if is_app_config(stem) => Self::AppConfig,
            (_, "yaml" | "yml" | "json") => Self::Data,
            // `Dockerfile.java` is the Dockerfile of a Java app.
            (_, "java" | "kt") if !name.starts_with("Dockerfile.") => Self::JvmSource,
            ("makefile" | "jenkinsfile", "") | (_, "sh" | "bash") => Self::Script,
            (_, "hcl") if stem.contains("bake") => Self::Script,
            _ if is_dockerfile(&lower, extension) => Self::Dockerfile,
            _ if may_be_yaml_template(stem, extension) => Self::Data,
            _ => Self::Other,
        }
    }

    /// Whether a name is that of source code in a language outside the JVM.
    pub(crate) fn is_other_source(name: &str) -> bool {
        name.rsplit_once('.')
            .is_some_and(|(_, extension)| OTHER_SOURCE_EXTENSIONS.contains(&extension))
    }

    /// Whether a name says that the file is filled in before it is used.
    pub(crate) fn is_template(name: &str) -> bool {
        let extension = name.rsplit('.').next().unwrap_or("");
        TEMPLATE_EXTENSIONS.contains(&extension) || extension == "in"
    }

    /// Whether a name is like `Dockerfile.py`, so that only the file's text says what it is.
    pub(crate) fn may_be_dockerfile(name: &str) -> bool {
        let extension = name.rsplit('.').next().unwrap_or("");
        LANGUAGE_EXTENSIONS.contains(&extension) && has_dockerfile_word(&name.to_ascii_lowercase())
    }
}

/// Whether the name alone shows a Dockerfile. One such as `Dockerfile.py` may be source code, and
/// is left to `may_be_dockerfile`.
fn is_dockerfile(lower_name: &str, extension: &str) -> bool {
    has_dockerfile_word(lower_name)
        && !NOT_DOCKERFILES.contains(&extension)
        && !LANGUAGE_EXTENSIONS.contains(&extension)
        && !is_merge_leftover(lower_name)
}

/// Whether a name is like `Dockerfile_BACKUP_153`, which `git mergetool` leaves behind.
fn is_merge_leftover(lower_name: &str) -> bool {
    let mut words = lower_name.rsplit('_');
    words.next().is_some_and(|last| last.parse::<u32>().is_ok())
        && matches!(words.next(), Some("backup" | "base" | "local" | "remote"))
}

/// Whether the name starts or ends with the word, as `Dockerfile-dev` and `api.Dockerfile` do.
fn has_dockerfile_word(lower_name: &str) -> bool {
    // GoReleaser's are often named so.
    if lower_name.starts_with("dockerfilegoreleaser") {
        return true;
    }
    let mut words = lower_name.split(['.', '-', '_']);
    let first_and_last = [words.next(), words.next_back()];
    first_and_last
        .iter()
        .any(|word| matches!(word, Some("dockerfile" | "containerfile")))
}

/// Whether a file is a template for YAML, or one whose name does not say what it is for.
fn may_be_yaml_template(stem: &str, extension: &str) -> bool {
    let is_template = TEMPLATE_EXTENSIONS.contains(&extension);
    match stem.rsplit_once('.') {
        Some((_, rendered)) => {
            matches!(rendered, "yaml" | "yml") && (is_template || extension == "in")
        }
        // A name such as `_helpers.tpl` marks a piece of other templates.
        None => is_template && !stem.starts_with('_') && !has_dockerfile_word(stem),
    }
}

/// Whether a stem is that of a config file, with or without a `-profile` suffix.
fn is_app_config(stem: &str) -> bool {
    matches!(stem.split('-').next(), Some("application" | "bootstrap"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dockerfiles_have_many_names() {
        for name in [
            "Dockerfile",
            "dockerfile",
            "Dockerfile.java",
            "api.Dockerfile",
            "Containerfile",
            "Dockerfile-dev",
        ] {
            assert_eq!(FileKind::of(name), FileKind::Dockerfile, "{name}");
        }
    }

    #[test]
    fn a_template_may_be_a_manifest_unless_its_name_says_otherwise() {
        for name in ["deployment.tmpl", "web.yaml.erb", "web.yml.in"] {
            assert_eq!(FileKind::of(name), FileKind::Data, "{name}");
        }
        for name in ["index.html.erb", "_helpers.tpl", "requirements.in"] {
            assert_eq!(FileKind::of(name), FileKind::Other, "{name}");
        }
    }

    #[test]
    fn files_about_a_dockerfile_are_not_dockerfiles() {
        for name in [
            "dockerfile.png",
            "Dockerfile.dockerignore",
            "dockerfile_test.go",
            "Dockerfile.j2",
        ] {
            assert_eq!(FileKind::of(name), FileKind::Other, "{name}");
        }
    }
}
