//! What the linter expects of a workload from its files, for comparison with the live run.

/// The linter's view of one workload.
pub(crate) struct Prediction {
    /// `None` if the files do not give a number.
    pub grace_seconds: Option<f64>,
    pub containers: Vec<PredictedContainer>,
    pub findings: Vec<PredictedFinding>,
}

/// One container's shutdown budget, in seconds from the deletion of its pod.
pub(crate) struct PredictedContainer {
    pub name: String,
    /// `None` if the hook's length is unknown.
    pub prestop_seconds: Option<f64>,
    /// The waits that every shutdown takes.
    pub certain_seconds: f64,
    /// The certain waits, and a drain that runs to its timeout.
    pub drain_seconds: f64,
    /// `None` if some wait has no limit.
    pub worst_case_seconds: Option<f64>,
}

/// A finding about the workload.
pub(crate) struct PredictedFinding {
    /// The id of the rule.
    pub rule: String,
    pub message: String,
}
