//! Decides what to render next, so that little is rendered which a later plan gives up.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Variant;
use super::deployers::Authority;
use super::deployment::Source;
use super::inventory::Inventory;
use super::plan::Planned;
use crate::source::{FileId, Store};
use crate::syntax::contains;

/// What a chart's templates say if they may put out the objects of a deployer.
const DEPLOYER_MARKS: [&str; 3] = [
    "kind: Application",
    "kind: HelmRelease",
    "kind: Kustomization",
];

/// When a deployment is rendered. Each turn waits for what the earlier ones may declare.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    /// It is cheap, and more than a guess.
    AtOnce,
    GuessedOverlay,
    /// A chart that may declare deployments.
    DeclaringChart,
    Chart,
}

/// The order of rendering.
pub(super) struct Schedule<'a> {
    store: &'a Store,
    /// Whether each chart that was asked about [`may_declare`].
    declaring_charts: FxHashMap<FileId, bool>,
}

impl<'a> Schedule<'a> {
    pub(super) fn new(inventory: &Inventory<'a>) -> Self {
        Self {
            store: inventory.context.store,
            declaring_charts: FxHashMap::default(),
        }
    }

    /// Those of the pending deployments whose turn it is. `shown` are the variants that the plan
    /// was drawn up from, and it `is_settled` if it keeps just those.
    pub(super) fn due<'p>(
        &mut self,
        pending: Vec<&'p Planned>,
        shown: &[Variant],
        is_settled: bool,
    ) -> Vec<&'p Planned> {
        let shown_sources: FxHashSet<&Source> = shown
            .iter()
            .map(|variant| &variant.deployment.source)
            .collect();

        let mut turns = Vec::new();
        for planned in &pending {
            let turn = self.turn_of(planned);
            // A chart that deploys itself takes over from its guess, and keeps itself planned.
            let takes_over =
                turn == Turn::DeclaringChart && shown_sources.contains(&planned.deployment.source);
            turns.push(if takes_over { Turn::AtOnce } else { turn });
        }

        // While the plan still changes, it may yet drop what is costly or only guessed.
        let current = match turns.iter().min() {
            Some(&earliest) if is_settled => earliest,
            _ => Turn::AtOnce,
        };
        let with_turns = pending.into_iter().zip(turns);
        let due = with_turns.filter(|&(_, turn)| turn == current);
        due.map(|(planned, _)| planned).collect()
    }

    fn turn_of(&mut self, planned: &Planned) -> Turn {
        match planned.deployment.source {
            Source::Chart(chart) => {
                let declares = self.declaring_charts.entry(chart);
                if *declares.or_insert_with(|| may_declare(self.store, chart)) {
                    Turn::DeclaringChart
                } else {
                    Turn::Chart
                }
            }
            Source::Kustomization(_) if planned.authority == Authority::Guess => {
                Turn::GuessedOverlay
            }
            _ => Turn::AtOnce,
        }
    }
}

/// Whether the templates of the chart with this `Chart.yaml` look as if they declare deployments.
pub(super) fn may_declare(store: &Store, chart: FileId) -> bool {
    let mut templates = store.under(&format!("{}/templates", store.folder(chart)));
    templates.any(|template| {
        let text = store.text(template);
        DEPLOYER_MARKS.iter().any(|mark| contains(text, mark))
    })
}
