//! Ties what cannot be followed to the overlays that deploy it.
//!
//! A release is written in a base, and the user names an overlay. The problem at the base's line
//! has to be reported then, and only once however many overlays share that line.

use std::collections::{BTreeMap, BTreeSet};

use super::objects::Rendered;
use crate::context::{Context, Problem};
use crate::deploy::deployment::Declaration;
use crate::source::FileId;

/// Calls `follow` on each object, and adds the object's files to the problems that it reports.
pub(super) fn follow_each<'a>(
    context: &Context,
    objects: Vec<Rendered<'a>>,
    follow: impl Fn(Rendered<'a>) -> Option<Declaration>,
) -> Vec<Declaration> {
    // Earlier problems are set aside, so that those taken in the loop belong to one object.
    let earlier_problems = context.take_problems();
    let mut files_by_problem = BTreeMap::<Problem, BTreeSet<FileId>>::new();
    let mut declarations = Vec::new();

    for object in objects {
        declarations.extend(follow(object));
        for problem in context.take_problems() {
            let files = files_by_problem.entry(problem).or_default();
            files.extend(object.files());
        }
    }

    context.record(earlier_problems);
    for (mut problem, files) in files_by_problem {
        problem.shaped_by.extend(files);
        context.record([problem]);
    }
    declarations
}
