//! Runs property tests from a fixed seed, so that a failure can be repeated.
//!
//! `GRACELINT_SEED` tries other inputs, and `GRACELINT_ROUNDS` tries more of them.

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Each attempt to shrink a failing input runs the binary, so proptest's default takes too long.
const MAX_SHRINK_ATTEMPTS: u32 = 200;

/// Calls `check`, which fails by panicking, with `rounds` random inputs.
pub(crate) fn for_all<S: Strategy>(rounds: u32, inputs: S, check: impl Fn(S::Value)) {
    let seed = number_from_environment("GRACELINT_SEED").unwrap_or(1);
    let config = Config {
        cases: number_from_environment("GRACELINT_ROUNDS").unwrap_or(rounds),
        rng_seed: RngSeed::Fixed(seed.into()),
        failure_persistence: None,
        max_shrink_iters: MAX_SHRINK_ATTEMPTS,
        ..Config::default()
    };

    let result = TestRunner::new(config).run(&inputs, |input| {
        check(input);
        Ok(())
    });
    if let Err(failure) = result {
        panic!("{failure}");
    }
}

fn number_from_environment(variable: &str) -> Option<u32> {
    let text = std::env::var(variable).ok()?;
    Some(text.parse().unwrap())
}
