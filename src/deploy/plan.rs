//! The plan of deployments, which is the one place that decides which variants exist.
//!
//! A plan is drawn up from the variants that have been rendered so far. Those may declare further
//! deployments, or show that a guess was wrong, so it is drawn up afresh until it stays the same.
//! A guess that turns out to be deployed thus drops out, together with all that only it declared.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::deployers::{Authority, Deployer};
use super::deployment::{Basis, Declaration, Deployment, Source};
use super::inventory::Inventory;
use super::limits::{self, Ancestry};
use super::{Variant, VariantKind};
use crate::source::{FileId, FileKind, Store};

/// Stands for all the deployments that have the same [`Deployment::render_key`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct RenderId(usize);

/// One deployment of a plan, however many times it is declared.
#[derive(Clone)]
pub(super) struct Planned {
    pub id: RenderId,
    pub deployment: Deployment,
    pub authority: Authority,
    /// What `--verbose` calls the deployer that declares it.
    pub deployer: &'static str,
}

/// The statement that a source is deployed as a part of something else, as a chart is by the
/// kustomization that inflates it.
pub(super) struct Inclusion {
    pub source: Source,
    pub authority: Authority,
}

/// Draws up plans, in all of which a deployment has the same id.
pub(super) struct Planner<'a> {
    deployers: &'a [Deployer],
    ids: FxHashMap<Deployment, RenderId>,
    ancestry: Ancestry,
}

impl<'a> Planner<'a> {
    pub(super) fn new(deployers: &'a [Deployer]) -> Self {
        Self {
            deployers,
            ids: FxHashMap::default(),
            ancestry: Ancestry::default(),
        }
    }

    /// All that is deployed, as far as these variants and the sources that they include show.
    pub(super) fn draw_up(
        &mut self,
        inventory: &Inventory,
        rendered: &[Variant],
        inclusions: Vec<Inclusion>,
    ) -> Vec<Planned> {
        let context = inventory.context;
        self.ancestry.learn(rendered);

        let mut claims = Claims::default();
        for inclusion in inclusions {
            claims.deploy(context.store, &inclusion.source, inclusion.authority);
        }
        let mut declared = Vec::new();
        for deployer in self.deployers {
            for declaration in (deployer.declare)(inventory, rendered) {
                match declaration {
                    Declaration::Deployed(deployment) => {
                        claims.deploy(context.store, &deployment.source, deployer.authority);
                        declared.push((deployer, deployment));
                    }
                    Declaration::NotFollowed(source) => claims.give_up(source, deployer.authority),
                }
            }
        }

        let guessed = outputs_of_guesses(rendered);
        let mut plan = Vec::new();
        for (deployer, mut deployment) in declared {
            let declared_at = deployment.declared_at;
            // A chart that a guess declares may lack values, so it is no fault if it does not
            // render.
            if declared_at.is_some_and(|at| guessed.contains(&at.file))
                && matches!(deployment.source, Source::Chart(_))
            {
                deployment.basis = Basis::Partial;
            }

            if claims.allow(&deployment, deployer.authority)
                && let Some(deployment) = self.ancestry.end_cycle(context, deployment)
            {
                plan.push(Planned {
                    id: self.id_of(&deployment),
                    deployment,
                    authority: deployer.authority,
                    deployer: deployer.name,
                });
            }
        }
        limits::cap(context, without_repeats(plan))
    }

    fn id_of(&mut self, deployment: &Deployment) -> RenderId {
        let next = RenderId(self.ids.len());
        *self.ids.entry(deployment.render_key()).or_insert(next)
    }
}

/// The outputs of the charts that were rendered with their defaults for lack of anything better, or
/// with partial values. What those declare may lack values that the real install passes on.
fn outputs_of_guesses(rendered: &[Variant]) -> FxHashSet<FileId> {
    let mut outputs = FxHashSet::default();
    for variant in rendered {
        let is_partial = variant.deployment.basis == Basis::Partial;
        if variant.has_only_defaults() || (variant.kind == VariantKind::Chart && is_partial) {
            outputs.extend(variant.objects.iter().map(|object| object.at.file));
        }
    }
    outputs
}

/// Keeps the first declaration of each render key, and gives it the declaring files of the others.
pub(super) fn without_repeats(declared: Vec<Planned>) -> Vec<Planned> {
    let mut positions = FxHashMap::default();
    let mut plan: Vec<Planned> = Vec::new();

    for planned in declared {
        match positions.entry(planned.id) {
            Entry::Vacant(position) => {
                position.insert(plan.len());
                plan.push(planned);
            }
            Entry::Occupied(position) => {
                if let Some(first) = plan.get_mut(*position.get()) {
                    // What any one declaration applies as it stands has to be judged so.
                    let overriding = &mut first.deployment.overridden_by;
                    overriding.retain(|later| planned.deployment.overridden_by.contains(later));

                    let files = planned.deployment.shaped_by;
                    first.deployment.shaped_by.extend(files);
                }
            }
        }
    }

    for planned in &mut plan {
        let mut seen = FxHashSet::default();
        let files = &mut planned.deployment.shaped_by;
        files.retain(|&file| seen.insert(file));
    }
    plan
}

/// For each source, the highest authority that speaks of it.
#[derive(Default)]
struct Claims {
    deployed: FxHashMap<Source, Authority>,
    not_followed: FxHashMap<Source, Authority>,
}

impl Claims {
    /// Notes that an authority deploys a source. A folder stands for the kustomizations in it.
    fn deploy(&mut self, store: &Store, source: &Source, authority: Authority) {
        let Source::Folder { files } = source else {
            raise(&mut self.deployed, source.clone(), authority);
            return;
        };

        for &file in files {
            if store.kind(file) == FileKind::Kustomization {
                raise(&mut self.deployed, Source::Kustomization(file), authority);
            }
        }
    }

    /// Notes that an authority deploys a source in a way that cannot be followed.
    fn give_up(&mut self, source: Source, authority: Authority) {
        raise(&mut self.not_followed, source, authority);
    }

    /// Whether no higher authority has spoken of a deployment's source.
    fn allow(&self, deployment: &Deployment, authority: Authority) -> bool {
        let source = &deployment.source;
        let deployed_by = self.deployed.get(source);
        // Unless a file states how a chart is deployed, its users may turn on more than was found.
        let yields_above = match deployment.basis {
            Basis::Optional => Authority::Convention,
            _ => authority,
        };
        if deployed_by.is_some_and(|&highest| highest > yields_above) {
            return false;
        }

        match self.not_followed.get(source) {
            // An Application often picks the environment's values by a variable that is set from
            // outside the files. The values of each environment are then the best that is known.
            Some(Authority::Files) if authority == Authority::Convention => {
                !deployment.values.is_empty()
            }
            Some(&highest) => highest <= authority,
            None => true,
        }
    }
}

/// Raises a source's highest authority to `authority`, if that is higher.
fn raise(highest: &mut FxHashMap<Source, Authority>, source: Source, authority: Authority) {
    let so_far = highest.entry(source).or_insert(authority);
    *so_far = authority.max(*so_far);
}
