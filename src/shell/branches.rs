//! The tree of paths through a script, which forks wherever the files do not decide a condition.

/// One stretch of a script that only some runs reach, or [`Branch::MAIN`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Branch(usize);

impl Branch {
    /// The branch that every run of the script takes.
    pub(super) const MAIN: Self = Self(0);
}

/// All branches of one script, each with the branch that it forked from.
pub(super) struct Branches {
    /// The parent of each branch, by the branch's number. Only the main branch has none.
    parents: Vec<Option<Branch>>,
}

impl Branches {
    pub(super) fn new() -> Self {
        Self {
            parents: vec![None],
        }
    }

    /// Adds a branch that can be reached only through `parent`.
    pub(super) fn fork(&mut self, parent: Branch) -> Branch {
        let branch = Branch(self.parents.len());
        self.parents.push(Some(parent));
        branch
    }

    /// Returns whether `inner` is `outer` itself, or forks from it at any depth.
    pub(super) fn is_within(&self, inner: Branch, outer: Branch) -> bool {
        std::iter::successors(Some(inner), |&branch| self.parent(branch))
            .any(|ancestor| ancestor == outer)
    }

    fn parent(&self, Branch(number): Branch) -> Option<Branch> {
        *self.parents.get(number)?
    }
}
