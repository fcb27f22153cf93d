/// What a file is, as far as its name says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// YAML or JSON: a manifest, or a file that says how an image is built.
    Data,
    Kustomization,
    Chart,
    Dockerfile,
    Pom,
    Gradle,
    /// The build file of a module outside the JVM.
    OtherBuild,
    /// `application.yml` and its kin.
    AppConfig,
    /// A shell script, Makefile or Jenkinsfile, which may build an image.
    Script,
    JvmSource,
    Other,
}

const TEMPLATE_SUFFIXES: [&str; 5] = [".tmpl", ".template", ".tpl", ".j2", ".envsubst"];

/// Extensions of files that are about a Dockerfile, or are templates for one.
const NOT_DOCKERFILES: &[&str] = &[
    "adoc",
    "bak",
    "dockerignore",
    "ejs",
    "erb",
    "ftl",
    "gif",
    "go",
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
    "py",
    "qute",
    "rb",
    "rs",
    "rst",
    "sh",
    "snap",
    "svg",
    "swp",
    "template",
    "tmpl",
    "toml",
    "tpl",
    "ts",
    "js",
    "txt",
    "vm",
    "xml",
    "yaml",
    "yml",
];

impl FileKind {
    pub fn of(name: &str) -> Self {
        let lower = name.to_ascii_lowercase();
        let (stem, extension) = lower.rsplit_once('.').unwrap_or((&lower, ""));
        let is_dockerfile = || {
            let mut words = lower.split(['.', '-', '_']);
            let named = |word| matches!(word, Some("dockerfile" | "containerfile"));
            (named(words.next()) || named(words.next_back()))
                && !NOT_DOCKERFILES.contains(&extension)
        };
        let is_yaml_template = || {
            let bare = TEMPLATE_SUFFIXES
                .iter()
                .find_map(|suffix| lower.strip_suffix(suffix));
            bare.is_some_and(|bare| bare.ends_with(".yaml") || bare.ends_with(".yml"))
        };
        match (stem, extension) {
            ("kustomization", "yaml" | "yml" | "") => Self::Kustomization,
            ("chart", "yaml") if name == "Chart.yaml" => Self::Chart,
            ("pom", "xml") => Self::Pom,
            ("build", "gradle") | ("build.gradle", "kts") => Self::Gradle,
            ("package", "json") | ("go", "mod") | ("cargo" | "pyproject", "toml") => {
                Self::OtherBuild
            }
            ("requirements", "txt") | ("gemfile", "") | (_, "csproj") => Self::OtherBuild,
            ("package-lock" | "pnpm-lock", _) => Self::Other,
            (_, "yaml" | "yml" | "properties") if is_app_config(stem) => Self::AppConfig,
            (_, "yaml" | "yml" | "json") => Self::Data,
            (_, "java" | "kt") if !name.starts_with("Dockerfile.") => Self::JvmSource,
            ("makefile" | "jenkinsfile", "") | (_, "sh" | "bash") => Self::Script,
            _ if is_dockerfile() => Self::Dockerfile,
            _ if is_yaml_template() => Self::Data,
            _ => Self::Other,
        }
    }
}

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
