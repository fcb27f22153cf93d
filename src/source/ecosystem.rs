//! The families of build tools, and the words by which a Dockerfile shows which one it uses.

use super::Store;

/// The language or platform that a module is built for. Where one folder has the build files of
/// several, the first of these is taken for the module. Node comes last, because a `package.json`
/// beside another build file is mostly for front-end assets or for tooling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ecosystem {
    Jvm,
    Go,
    Dotnet,
    Rust,
    Elixir,
    Php,
    Python,
    Ruby,
    Node,
}

impl Ecosystem {
    pub(crate) const ALL: [Self; 9] = [
        Self::Jvm,
        Self::Go,
        Self::Dotnet,
        Self::Rust,
        Self::Elixir,
        Self::Php,
        Self::Python,
        Self::Ruby,
        Self::Node,
    ];

    /// The build files that most often mark the top of a project.
    const MAIN_BUILD_FILES: [&str; 5] = [
        "build.gradle",
        "build.gradle.kts",
        "go.mod",
        "package.json",
        "pom.xml",
    ];

    /// Returns the ecosystem of a build file outside the JVM, by its name in lower case.
    pub(crate) fn of_build_file(name: &str) -> Option<Self> {
        Some(match name.rsplit_once('.').unwrap_or((name, "")) {
            ("go", "mod") => Self::Go,
            (_, "csproj" | "fsproj" | "vbproj") => Self::Dotnet,
            ("cargo", "toml") => Self::Rust,
            ("mix", "exs") => Self::Elixir,
            ("composer", "json") => Self::Php,
            ("pyproject", "toml") | ("requirements", "txt") | ("pipfile", "") => Self::Python,
            ("setup", "py") => Self::Python,
            ("gemfile", "") => Self::Ruby,
            ("package" | "deno", "json") => Self::Node,
            _ => return None,
        })
    }

    /// Whether a part of a Dockerfile, in lower case, names one of its images, tools or files.
    pub(crate) fn is_named_in(self, text: &str) -> bool {
        self.marks().iter().any(|mark| text.contains(mark))
    }

    fn marks(self) -> &'static [&'static str] {
        match self {
            Self::Jvm => &[
                "jar",
                "java",
                "jdk",
                "jre",
                "mvn",
                "gradle",
                "target/",
                ".war",
                "build/install",
                "build/distributions",
            ],
            Self::Go => &["golang", "go build", "go install", "go.mod", "go-toolset"],
            Self::Dotnet => &["dotnet", "aspnet"],
            Self::Rust => &["cargo", "rust:"],
            Self::Elixir => &["elixir", "mix release"],
            Self::Php => &["php", "composer"],
            Self::Python => &["python", "pip install", "gunicorn", "uvicorn", "uv sync"],
            Self::Ruby => &["ruby", "bundle install", "bundle exec", "puma"],
            Self::Node => &["node", "npm", "yarn", "oven/bun", "deno"],
        }
    }
}

impl Store {
    /// Whether a folder has one of the commonest build files.
    pub(crate) fn has_build_file(&self, folder: &str) -> bool {
        let mut names = Ecosystem::MAIN_BUILD_FILES.iter();
        names.any(|name| self.find_in(folder, name).is_some())
    }
}
