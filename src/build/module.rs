use compact_str::CompactString;
use rustc_hash::FxHashMap;

use super::Version;
use crate::source::{Doubt, FileId, FileKind, Span, Store, Text, UNKNOWN, paths};
use crate::syntax::yaml::Node;

const RESOURCES: &str = "src/main/resources";

/// A folder with a build file.
pub struct Module<'a> {
    pub folder: &'a str,
    pub file: FileId,
    pub jvm: Option<Jvm>,
}

/// What Maven or Gradle says about a module, with its parents' share included.
#[derive(Default)]
pub struct Jvm {
    pub artifact: String,
    /// It only groups other modules.
    pub is_aggregate: bool,
    pub is_complete: bool,
    /// Those on the runtime classpath.
    pub dependencies: Vec<Dependency>,
    /// Outside parents, imported BOMs and managed versions.
    pub boms: Vec<Dependency>,
    pub plugins: Vec<Plugin>,
    pub properties: FxHashMap<CompactString, Text>,
    /// Those that a Maven profile, if the build turns it on, gives another value.
    pub contested: Vec<CompactString>,
    /// Those besides `src/main/resources`.
    pub resources: Vec<ResourceFolder>,
    /// Whether the build may fill in `${name}` in resources.
    pub fills_placeholders: bool,
}

pub struct ResourceFolder {
    /// From the module's folder.
    pub path: Text,
    /// False if how the build is run decides whether, or where, it is packaged.
    pub is_certain: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Dependency {
    pub group: CompactString,
    pub artifact: CompactString,
    pub version: Option<Text>,
    pub at: Span,
    /// The folder of the module that builds it, if that is in the repository.
    pub sibling: Option<String>,
    /// Whether modules that depend on this one get it too.
    pub is_transitive: bool,
    pub exclusions: Vec<String>,
}

/// A plugin, under its Maven name or Gradle id. Both tools' settings take the same shape.
#[derive(Clone)]
pub struct Plugin {
    pub name: CompactString,
    pub version: Option<Text>,
    pub at: Span,
    pub settings: Node,
}

impl Module<'_> {
    /// The folders whose files are sure to be on the classpath.
    pub fn resource_folders(&self) -> impl Iterator<Item = String> {
        let more = self
            .jvm
            .iter()
            .flat_map(|jvm| &jvm.resources)
            .filter(|own| own.is_certain);
        more.map(|own| own.path.as_str())
            .chain([RESOURCES])
            .map(|path| paths::join(self.folder, path))
    }

    /// A folder that may be packaged too, and that holds config.
    pub fn unsure_resources(&self, store: &Store) -> Option<Doubt> {
        let holds_config = |folder: &&ResourceFolder| {
            let known = folder.path.split(UNKNOWN).next().unwrap_or("");
            let usual = paths::join(self.folder, RESOURCES);
            let mut files = store.starting_with(&paths::join(self.folder, known));
            files.any(|file| store.kind(file) == FileKind::AppConfig && store.folder(file) != usual)
        };
        let folder = self
            .jvm
            .as_ref()?
            .resources
            .iter()
            .filter(|own| !own.is_certain)
            .find(holds_config)?;
        Some(Doubt::new(
            "config that the build chooses",
            folder.path.span,
        ))
    }

    pub fn is_aggregate(&self) -> bool {
        self.jvm.as_ref().is_some_and(|jvm| jvm.is_aggregate)
    }
}

impl Jvm {
    pub const BOOT_PLUGINS: [&'static str; 2] =
        ["spring-boot-maven-plugin", "org.springframework.boot"];
    pub const JIB_PLUGINS: [&'static str; 2] = ["jib-maven-plugin", "com.google.cloud.tools.jib"];

    pub fn plugin(&self, names: &[&str]) -> Option<&Plugin> {
        self.plugins
            .iter()
            .find(|plugin| names.contains(&plugin.name.as_str()))
    }

    /// The version that decides the classpath: a parent's or BOM's, else a starter's, else the plugin's.
    pub fn boot_version(&self) -> Option<(Version, Span)> {
        let of_boot = self
            .boms
            .iter()
            .chain(&self.dependencies)
            .filter(|own| own.group == "org.springframework.boot");
        let plugin = self
            .plugin(&Self::BOOT_PLUGINS)
            .and_then(|plugin| plugin.version.as_ref());
        let mut texts = of_boot.filter_map(|own| own.version.as_ref()).chain(plugin);
        texts.find_map(|text| Some((Version::parse(text)?, text.span)))
    }
}
