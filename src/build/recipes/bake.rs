//! The images that the targets of a `docker-bake.hcl` build.
//!
//! Only strings, lists of them and variables are evaluated. A target whose Dockerfile comes from a
//! function or a condition is passed over.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::recipe::{Author, DockerBuild, Recipe};
use super::scripts::working_directories;
use crate::build::tokens::{Kind, Tokens};
use crate::source::{FileId, Span, Store, Text, UNKNOWN, paths};
use crate::syntax::image_name::ImageName;

/// How many targets one inherits from, itself included. It also ends a cycle of `inherits`.
const INHERITANCE_LIMIT: usize = 16;

/// The longest value that is filled in, since variables can multiply each other.
const VALUE_LENGTH_LIMIT: usize = 500;

/// Returns a recipe for each tag of each target whose Dockerfile exists.
pub(super) fn read(store: &Store, file: FileId) -> Vec<Recipe> {
    let bakefile = Bakefile::new(file, store.text(file));

    // Paths start at the folder from which Bake is run, and only the right one finds a Dockerfile.
    for folder in working_directories(store, file) {
        let targets = bakefile.blocks("target");
        let recipes: Vec<Recipe> = targets
            .flat_map(|target| bakefile.recipes(store, &target, folder))
            .collect();
        if !recipes.is_empty() {
            return recipes;
        }
    }
    Vec::new()
}

/// A block such as `target "api" { … }`.
struct Block {
    name: Text,
    /// The index of its opening brace.
    brace: usize,
}

struct Bakefile<'a> {
    file: FileId,
    tokens: Tokens<'a>,
    /// The default of each variable.
    variables: FxHashMap<String, Text>,
    /// The opening braces of each target. Bake merges the blocks of one name.
    targets: FxHashMap<String, Vec<usize>>,
}

impl<'a> Bakefile<'a> {
    fn new(file: FileId, text: &'a str) -> Self {
        let mut bakefile = Self {
            file,
            tokens: Tokens::of_hcl(text),
            variables: FxHashMap::default(),
            targets: FxHashMap::default(),
        };

        for target in Vec::from_iter(bakefile.blocks("target")) {
            let braces = bakefile.targets.entry(target.name.to_string());
            braces.or_default().push(target.brace);
        }
        for variable in Vec::from_iter(bakefile.blocks("variable")) {
            if let Some(default) = bakefile.attribute(variable.brace, "default") {
                let value = bakefile.string(default);
                bakefile.variables.insert(variable.name.to_string(), value);
            }
        }
        bakefile
    }

    fn blocks(&self, keyword: &str) -> impl Iterator<Item = Block> {
        let windows = self.tokens.list.windows(3).enumerate();
        windows.filter_map(move |(index, window)| match window {
            [first, name, brace] if first.is(keyword) && brace.is("{") => Some(Block {
                name: Text::new(name.text, Span::new(self.file, name.range.clone())),
                brace: index + 2,
            }),
            _ => None,
        })
    }

    fn recipes(&self, store: &Store, target: &Block, folder: &str) -> Vec<Recipe> {
        let layers = self.layers(&target.name);
        // Of several blocks of one name, the last stands for all.
        if layers.first() != Some(&target.brace) {
            return Vec::new();
        }
        let Some(build) = self.build(store, &layers, folder) else {
            return Vec::new();
        };

        let mut tags = self.strings(self.inherited(&layers, "tags"));
        tags.retain(|tag| !ImageName::new(tag).last_name().contains(UNKNOWN));
        // A pipeline often supplies the tags, and the target is then mostly named after its image.
        if tags.is_empty() {
            return vec![Recipe::docker(
                target.name.clone(),
                build,
                Author::BakeTarget,
            )];
        }
        let recipe = |tag| Recipe::docker(tag, build.clone(), Author::Bake);
        tags.into_iter().map(recipe).collect()
    }

    fn build(&self, store: &Store, layers: &[usize], folder: &str) -> Option<DockerBuild> {
        let string = |key| self.inherited(layers, key).map(|value| self.string(value));
        let stage = string("target");
        if stage.as_ref().is_some_and(|stage| !stage.is_known()) {
            return None;
        }

        let context = paths::join(folder, string("context").as_deref().unwrap_or("."));
        let dockerfile = string("dockerfile").map(|path| paths::join(&context, &path));
        Some(DockerBuild {
            target: stage.map(|stage| stage.to_string()),
            arguments: self.arguments(layers),
            ..DockerBuild::find(store, context, dockerfile)?
        })
    }

    /// Returns the opening braces of a target's blocks and of those that it inherits from. Each
    /// overrides those after it.
    fn layers(&self, target: &str) -> Vec<usize> {
        let mut layers = Vec::new();
        let mut pending = vec![target.to_owned()];
        for _ in 0..INHERITANCE_LIMIT {
            let Some(name) = pending.pop() else {
                break;
            };
            let braces = self.targets.get(&name).map_or(&[][..], Vec::as_slice);
            layers.extend(braces.iter().rev());
            for &brace in braces {
                let parents = self.strings(self.attribute(brace, "inherits"));
                pending.extend(parents.iter().map(|parent| parent.to_string()));
            }
        }
        layers
    }

    fn inherited(&self, layers: &[usize], key: &str) -> Option<Range<usize>> {
        layers.iter().find_map(|&brace| self.attribute(brace, key))
    }

    /// Merges the `args` of all layers, key by key.
    fn arguments(&self, layers: &[usize]) -> Vec<(String, String)> {
        let maps = layers
            .iter()
            .filter_map(|&brace| self.attribute(brace, "args"));
        let mut merged = BTreeMap::new();
        for (name, value) in maps.flat_map(|map| self.attributes(map.start)) {
            let evaluate = || self.string(value).to_string();
            merged.entry(name.to_owned()).or_insert_with(evaluate);
        }
        Vec::from_iter(merged)
    }

    fn attribute(&self, brace: usize, key: &str) -> Option<Range<usize>> {
        let (_, value) = self.attributes(brace).find(|(name, _)| *name == key)?;
        Some(value)
    }

    /// Yields each `name = value` in the braces that open at an index, with the value's tokens.
    fn attributes(&self, brace: usize) -> impl Iterator<Item = (&'a str, Range<usize>)> {
        let lines = self.tokens.statements(brace);
        let entries = lines.flat_map(|line| self.tokens.split(line, ","));
        entries.filter_map(|entry| match self.tokens.slice(entry.clone()) {
            [name, equals, _, ..] if equals.is("=") || equals.is(":") => {
                Some((name.text, entry.start + 2..entry.end))
            }
            _ => None,
        })
    }

    /// Evaluates the items of a list. Any other expression has none.
    fn strings(&self, list: Option<Range<usize>>) -> Vec<Text> {
        let Some(list) = list.filter(|list| self.tokens.is_at(list.start, "[")) else {
            return Vec::new();
        };
        let items = self.tokens.arguments(list.start).into_iter();
        items.map(|item| self.string(item)).collect()
    }

    /// Evaluates a string or a variable. Any other expression is unknown.
    fn string(&self, expression: Range<usize>) -> Text {
        let [token] = self.tokens.slice(expression) else {
            return Text::unknown(Span::new(self.file, 0..0));
        };

        let mut value = String::new();
        if token.kind == Kind::Name {
            self.push_variable(token.text, &mut value);
        } else {
            let mut rest = token.text;
            while let Some((before, opened)) = rest.split_once("${")
                && let Some((name, after)) = opened.split_once('}')
            {
                value.push_str(before);
                self.push_variable(name, &mut value);
                rest = after;
            }
            value.push_str(rest);
        }
        Text::new(value, Span::new(self.file, token.range.clone()))
    }

    fn push_variable(&self, name: &str, text: &mut String) {
        match self.variables.get(name) {
            Some(value) if text.len() + value.len() < VALUE_LENGTH_LIMIT => text.push_str(value),
            _ => text.push(UNKNOWN),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::build::recipes::Builder;
    use crate::source::only_one;

    fn recipes(text: &str) -> Vec<String> {
        let store = Store::of(&[("/docker-bake.hcl", text), ("/api/Dockerfile", "")]);
        let found = read(&store, store.find("/docker-bake.hcl").unwrap());
        Vec::from_iter(found.iter().map(|recipe| recipe.image.to_string()))
    }

    #[test]
    fn a_target_without_known_tags_goes_by_its_own_name() {
        let text = "target \"api\" {\n context = \"api\"\n tags = tags_for(\"api\")\n}";
        assert_eq!(recipes(text), ["api"]);
    }

    #[test]
    fn a_target_with_a_computed_stage_is_passed_over() {
        let text = "target \"api\" {\n context = \"api\"\n target = DEBUG ? \"a\" : \"b\"\n}";
        assert!(recipes(text).is_empty());
    }

    fn only_build(text: &str) -> DockerBuild {
        let store = Store::of(&[("/docker-bake.hcl", text), ("/api/Dockerfile", "")]);
        let found = read(&store, store.find("/docker-bake.hcl").unwrap());
        match only_one(found).unwrap().builder {
            Builder::Dockerfile(build) => build,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_comment_may_follow_a_value() {
        let build = only_build(
            "target \"api\" {\n context = \"api\" # it's here\n target = \"a#1\" # ships\n}",
        );
        assert_eq!(build.target.as_deref(), Some("a#1"));
    }

    #[test]
    fn blocks_of_one_name_are_merged() {
        let build = only_build(
            "target \"api\" {\n context = \"api\"\n target = \"dev\"\n}\n\
             target \"api\" { target = \"prod\" }",
        );
        assert_eq!(build.target.as_deref(), Some("prod"));
    }

    #[test]
    fn inherited_arguments_are_merged_by_key() {
        let build = only_build(
            "target \"all\" { args = { A = \"1\", B = \"1\" } }\n\
             target \"api\" {\n inherits = [\"all\"]\n context = \"api\"\n args = { B = \"2\" }\n}",
        );
        let expected = [("A".into(), "1".into()), ("B".into(), "2".into())];
        assert_eq!(build.arguments, expected);
    }

    #[test]
    fn a_target_may_inherit_from_itself() {
        assert!(recipes("target \"api\" { inherits = [\"api\", \"api\"] }").is_empty());
    }
}
