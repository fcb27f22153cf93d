//! Runs the generators of an ApplicationSet, and combines those that have children.

use rustc_hash::FxHashMap;

use super::budget::{self, cost_of};
use super::fill::Filler;
use super::git::Git;
use super::parameters::{Flat, Parameters};
use super::{clusters, selector};
use crate::deploy::Object;
use crate::deploy::deployers::argo::gap::Gap;
use crate::deploy::deployers::argo::tree::{empty_map, put, stated};
use crate::deploy::inventory::Inventory;
use crate::source::{FileId, Span, Text, UNKNOWN};
use crate::syntax::yaml::{Entry, Node};

/// The values of the merge keys in one set of parameters.
type MergeKey = Vec<Option<String>>;

/// What the generators of one ApplicationSet draw on.
pub(super) struct Generators<'a, 'run> {
    pub inventory: &'a Inventory<'run>,
    /// The file that the set is written in.
    pub file: FileId,
    pub clusters: &'a [&'a Object],
    pub filler: &'a Filler<'a>,
}

impl Generators<'_, '_> {
    /// The sets of parameters that an item of `generators` gives.
    pub(super) fn run(&self, item: &Node) -> Result<Vec<Parameters>, Gap> {
        self.run_within(item, &Parameters::new(empty_map(item.span)))
    }

    /// Runs a generator that may use `outer`, as the second child of a matrix uses the first's.
    fn run_within(&self, item: &Node, outer: &Parameters) -> Result<Vec<Parameters>, Gap> {
        self.filler.budget().spend(cost_of(item), item.span)?;

        let mut sets = Vec::new();
        for entry in item.entries() {
            // `selector` is no generator: it filters the sets below.
            if entry.key.as_str() != "selector" && !entry.value.is_null() {
                sets.extend(self.run_kind(entry, outer)?);
            }
        }
        budget::check_count(sets.len(), item.span)?;

        let selector = self.filled(&item["selector"], outer)?;
        if selector.is_map() {
            sets.retain(|set| selector::may_match(&selector, &Flat::of(&set.tree)));
        }
        Ok(sets)
    }

    /// Runs the generator that an entry's key names. Only those for clusters and Git take `values`.
    fn run_kind(&self, entry: &Entry, outer: &Parameters) -> Result<Vec<Parameters>, Gap> {
        let Entry { key, value } = entry;
        let sets = match key.as_str() {
            "list" => return self.list(value, outer),
            "matrix" => return self.matrix(value, outer),
            "merge" => return self.merge(value, outer),
            "clusters" if value["flatList"].boolean() == Some(true) => {
                return Err(Gap::unavailable(key.span, "`flatList` is not supported"));
            }
            "clusters" => clusters::selected(&self.settings(value, outer)?, self.clusters),
            "git" => self.git(&self.settings(value, outer)?)?,
            kind => {
                let reason = format!("the `{kind}` generator cannot be run offline");
                return Err(Gap::unavailable(key.span, reason));
            }
        };

        let sets = sets.iter();
        sets.map(|set| self.with_values(set, value, outer))
            .collect()
    }

    fn git(&self, generator: &Node) -> Result<Vec<Parameters>, Gap> {
        let git = Git {
            inventory: self.inventory,
            file: self.file,
            generator,
            form: self.filler.form(),
            budget: self.filler.budget(),
        };
        git.run()
    }

    /// A part of a generator, with the outer parameters filled in if there are any.
    fn filled(&self, part: &Node, outer: &Parameters) -> Result<Node, Gap> {
        if outer.tree.entries().is_empty() || part.is_null() {
            return Ok(part.clone());
        }
        self.filler.with(outer, part.span)?.tree(part)
    }

    /// A generator with all filled in but the fields that wait for its own parameters.
    fn settings(&self, generator: &Node, outer: &Parameters) -> Result<Node, Gap> {
        let mut settings = generator.clone();
        settings.remove("values");
        settings.remove("template");
        self.filled(&settings, outer)
    }

    /// Adds a generator's `values`, which may use the parameters that they join.
    fn with_values(
        &self,
        set: &Parameters,
        generator: &Node,
        outer: &Parameters,
    ) -> Result<Parameters, Gap> {
        let values = &generator["values"];
        if !values.is_map() {
            return Ok(set.clone());
        }

        let visible = self.combine(set, outer, values.span)?;
        let mut added = empty_map(values.span);
        put(&mut added, "values", self.filled(values, &visible)?);
        self.combine(set, &Parameters::new(added), values.span)
    }

    /// One set of parameters with another over it.
    fn combine(&self, below: &Parameters, above: &Parameters, at: Span) -> Result<Parameters, Gap> {
        let cost = cost_of(&below.tree) + cost_of(&above.tree);
        self.filler.budget().spend(cost, at)?;
        Ok(below.overridden_by(above, self.filler.form()))
    }

    fn list(&self, generator: &Node, outer: &Parameters) -> Result<Vec<Parameters>, Gap> {
        let mut elements = self.filled(&generator["elements"], outer)?.items().to_vec();
        if let Some(text) = stated(&generator["elementsYaml"]) {
            let further = self.filler.with(outer, text.span)?.document(&text)?;
            elements.extend_from_slice(further.items());
        }
        Ok(elements.into_iter().map(Parameters::new).collect())
    }

    /// Each set of the first child with each of the second. The first wins a key that both have.
    fn matrix(&self, generator: &Node, outer: &Parameters) -> Result<Vec<Parameters>, Gap> {
        let at = generator.span;
        let [first, second] = generator["generators"].items() else {
            return Err(Gap::broken(at, "a matrix needs exactly two generators"));
        };

        let mut sets = Vec::new();
        for row in self.run_within(first, outer)? {
            for column in self.run_within(second, &self.combine(&row, outer, at)?)? {
                sets.push(self.combine(&column, &row, at)?);
            }
            budget::check_count(sets.len(), at)?;
        }
        Ok(sets)
    }

    /// The sets of the first child, each overridden by those of the others with equal merge keys.
    fn merge(&self, generator: &Node, outer: &Parameters) -> Result<Vec<Parameters>, Gap> {
        let at = generator.span;
        let keys = generator["mergeKeys"].texts();
        let [first, others @ ..] = generator["generators"].items() else {
            return Err(Gap::broken(at, "a merge needs generators"));
        };
        if keys.is_empty() {
            return Err(Gap::broken(at, "a merge needs `mergeKeys`"));
        }

        let mut base = Base::new(self.run_within(first, outer)?, &keys);
        let mut overrides = Vec::new();
        for child in others {
            overrides.extend(self.run_within(child, outer)?);
            budget::check_count(overrides.len(), at)?;
        }

        // If the files register none of the clusters that the overrides name, they are registered
        // elsewhere, and each override is taken for one.
        let mut override_keys = overrides.iter().filter_map(|set| merge_key(set, &keys));
        let stand_in = if override_keys.any(|key| base.positions.contains_key(&key)) {
            None
        } else {
            self.unknown_cluster_of(first, outer)?
        };

        for above in &overrides {
            let key = merge_key(above, &keys);
            if let Some(set) = key.as_ref().and_then(|key| base.get_mut(key)) {
                *set = self.combine(set, above, at)?;
            } else if let Some(cluster) = &stand_in {
                base.push(key, self.combine(cluster, above, at)?);
            } else if key.is_none() {
                let reason = "it merges by a property of clusters that the files do not show";
                return Err(Gap::unavailable(at, reason));
            }
        }
        Ok(base.sets)
    }

    /// The parameters that an item would give for an unknown cluster, if it is a cluster generator.
    fn unknown_cluster_of(
        &self,
        item: &Node,
        outer: &Parameters,
    ) -> Result<Option<Parameters>, Gap> {
        let generator = &item["clusters"];
        if generator.is_null() {
            return Ok(None);
        }
        let cluster = clusters::unknown(&self.settings(generator, outer)?);
        self.with_values(&cluster, generator, outer).map(Some)
    }
}

/// The sets that a merge overrides. Argo CD requires that no two have the same merge keys.
#[derive(Default)]
struct Base {
    sets: Vec<Parameters>,
    positions: FxHashMap<MergeKey, usize>,
}

impl Base {
    fn new(sets: Vec<Parameters>, keys: &[Text]) -> Self {
        let mut base = Self::default();
        for set in sets {
            base.push(merge_key(&set, keys), set);
        }
        base
    }

    fn push(&mut self, key: Option<MergeKey>, set: Parameters) {
        if let Some(key) = key {
            self.positions.insert(key, self.sets.len());
        }
        self.sets.push(set);
    }

    fn get_mut(&mut self, key: &MergeKey) -> Option<&mut Parameters> {
        self.sets.get_mut(*self.positions.get(key)?)
    }
}

/// The values of the merge keys in a set, or `None` if one of them is unknown.
fn merge_key(set: &Parameters, keys: &[Text]) -> Option<MergeKey> {
    let flat = Flat::of(&set.tree);
    let values: MergeKey = keys
        .iter()
        .map(|key| flat.get(key).map(Text::to_string))
        .collect();

    if values.iter().flatten().any(|value| value.contains(UNKNOWN)) {
        return None;
    }
    Some(values)
}
