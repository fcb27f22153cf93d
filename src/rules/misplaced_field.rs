use super::{Check, Finding, Fix, Level, rule};
use crate::kubernetes::Misplaced;
use crate::model::Pod;

rule!("misplaced-field", Error, Check::Workload(check));

fn check(pod: &Pod) -> Vec<Finding> {
    let finding = |own: &Misplaced| Finding {
        fix: own.remedy.clone().map(|change| Fix {
            is_safe: false,
            changes: Ok(vec![change]),
            adds: None,
        }),
        ..Finding::new(
            Level::Error,
            own.at,
            "has no effect",
            format!("runs without its `{}`: it {}", own.field, own.fault),
        )
        .help(&own.advice)
    };
    pod.workload.misplaced.iter().map(finding).collect()
}
