//! The plan of deployments, which is the one place that decides which variants exist.
//!
//! Rendered objects may declare further deployments, so the plan grows in steps. Each step takes
//! the new deployments of the first deployer that has any. A deployer of lower precedence is thus
//! heard only once those above it have seen all that is rendered, and have nothing to add.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Variant;
use super::deployers::Deployer;
use super::deployment::{Declaration, Deployment, Source};
use super::inventory::Inventory;

/// What has been settled so far.
pub(super) struct Plan<'a> {
    /// The deployers in order of precedence.
    deployers: &'a [Deployer],
    /// For each source, the name of the deployer that spoke of it first, and so decides.
    decided_by: FxHashMap<Source, &'static str>,
    planned: FxHashSet<Deployment>,
}

impl<'a> Plan<'a> {
    pub fn new(deployers: &'a [Deployer]) -> Self {
        Self {
            deployers,
            decided_by: FxHashMap::default(),
            planned: FxHashSet::default(),
        }
    }

    /// The deployments to render next, or `None` once the plan is complete.
    pub fn next_step(
        &mut self,
        inventory: &Inventory,
        rendered: &[Variant],
    ) -> Option<Vec<Deployment>> {
        for deployer in self.deployers {
            let declarations = (deployer.declare)(inventory, rendered);
            let step = self.admit(deployer, declarations);
            if step.is_empty() {
                continue;
            }

            for deployment in &step {
                let kind = deployment.source.kind();
                let name = deployment.name.as_deref().unwrap_or("manifests");
                tracing::debug!("planned {kind} {name}, from {}", deployer.name);
            }
            return Some(step);
        }
        None
    }

    /// Keeps the deployments that are new, and whose source is this deployer's to decide.
    fn admit(&mut self, deployer: &Deployer, declarations: Vec<Declaration>) -> Vec<Deployment> {
        let mut admitted = Vec::new();
        for declaration in declarations {
            let source = declaration.source().clone();
            let decider = *self.decided_by.entry(source).or_insert(deployer.name);

            if decider == deployer.name
                && let Declaration::Deployed(deployment) = declaration
                && !self.planned.contains(&deployment)
            {
                admitted.push(deployment);
            }
        }
        self.planned.extend(admitted.iter().cloned());
        admitted
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::context::{ChartSetting, Context, Settings};
    use crate::deploy::VariantKind;
    use crate::deploy::deployers::DEPLOYERS;
    use crate::source::Store;

    const FILES: &[(&str, &str)] = &[
        ("/base/kustomization.yaml", "resources: []"),
        ("/prod/kustomization.yaml", "resources: [../base]"),
        ("/shop/Chart.yaml", "name: shop"),
        ("/shop/charts/till/Chart.yaml", "name: till"),
        ("/shop/prod.yaml", "replicas: 3"),
    ];

    /// The names of the planned variants. Each is taken to render no objects.
    fn planned_names(deployers: &[Deployer], charts: Vec<ChartSetting>) -> Vec<String> {
        let store = Store::of(FILES);
        let settings = Settings {
            charts,
            ..Settings::default()
        };
        let context = Context::new(&store, &settings);
        let inventory = Inventory::read(&context, None);

        let mut plan = Plan::new(deployers);
        let mut rendered = Vec::new();
        while let Some(step) = plan.next_step(&inventory, &rendered) {
            for deployment in step {
                rendered.push(deployment.variant(&store, Vec::new()));
            }
        }
        let names = rendered.into_iter().filter_map(|variant| variant.name);
        names.collect()
    }

    fn shop_with_values(path: &str) -> Vec<ChartSetting> {
        vec![ChartSetting {
            path: Some("/shop".into()),
            values: vec![path.into()],
            set: Vec::new(),
        }]
    }

    #[test]
    fn the_guess_leaves_out_bases_and_dependencies() {
        let names = planned_names(DEPLOYERS, Vec::new());
        assert_eq!(names, ["prod", "shop/values.yaml"]);
    }

    #[test]
    fn a_configured_chart_is_not_guessed_at() {
        let names = planned_names(DEPLOYERS, shop_with_values("/shop/prod.yaml"));
        assert_eq!(names, ["shop/prod.yaml", "prod"]);
    }

    #[test]
    fn missing_values_do_not_fall_back_to_the_defaults() {
        let names = planned_names(DEPLOYERS, shop_with_values("/elsewhere.yaml"));
        assert_eq!(names, ["prod"]);
    }

    #[test]
    fn a_deployer_sees_what_later_ones_have_rendered() {
        fn base_once_an_overlay_exists(
            inventory: &Inventory,
            rendered: &[Variant],
        ) -> Vec<Declaration> {
            let mut kinds = rendered.iter().map(|variant| variant.kind);
            if !kinds.any(|kind| kind == VariantKind::Overlay) {
                return Vec::new();
            }
            let base = inventory.context.store.find("/base/kustomization.yaml");
            vec![Declaration::Deployed(Deployment {
                name: Some("declared".into()),
                ..Deployment::of(Source::Kustomization(base.unwrap()))
            })]
        }

        let mut deployers = DEPLOYERS.to_vec();
        let reader = Deployer {
            name: "a reader of objects",
            declare: base_once_an_overlay_exists,
        };
        deployers.insert(0, reader);

        let names = planned_names(&deployers, Vec::new());
        assert_eq!(names, ["prod", "shop/values.yaml", "declared"]);
    }
}
