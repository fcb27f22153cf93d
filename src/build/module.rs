use compact_str::CompactString;
use rustc_hash::FxHashMap;

use super::Version;
use crate::source::{FileId, Span, Text};
use crate::syntax::yaml::Node;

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
    pub fn is_aggregate(&self) -> bool {
        self.jvm.as_ref().is_some_and(|jvm| jvm.is_aggregate)
    }
}

impl Jvm {
    pub const BOOT_PLUGINS: [&'static str; 2] = ["spring-boot-maven-plugin", "org.springframework.boot"];
    pub const JIB_PLUGINS: [&'static str; 2] = ["jib-maven-plugin", "com.google.cloud.tools.jib"];

    pub fn plugin(&self, names: &[&str]) -> Option<&Plugin> {
        self.plugins.iter().find(|plugin| names.contains(&plugin.name.as_str()))
    }

    /// The version that decides the classpath: a parent's or BOM's, else a starter's, else the plugin's.
    pub fn boot_version(&self) -> Option<(Version, Span)> {
        let of_boot =
            self.boms.iter().chain(&self.dependencies).filter(|own| own.group == "org.springframework.boot");
        let plugin = self.plugin(&Self::BOOT_PLUGINS).and_then(|plugin| plugin.version.as_ref());
        let mut texts = of_boot.filter_map(|own| own.version.as_ref()).chain(plugin);
        texts.find_map(|text| Some((Version::parse(text)?, text.span)))
    }
}
