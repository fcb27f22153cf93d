//! The settings that the crate's property tests share, so that every run tries the same inputs.

use proptest::test_runner::{Config, RngSeed};

/// Runs a property test from a fixed seed. `GRACELINT_SEED` tries other inputs, and
/// `GRACELINT_ROUNDS` more of them than `rounds`.
pub(crate) fn config(rounds: u32) -> Config {
    let seed = number_from_environment("GRACELINT_SEED").unwrap_or(1);
    Config {
        cases: number_from_environment("GRACELINT_ROUNDS").unwrap_or(rounds),
        rng_seed: RngSeed::Fixed(seed.into()),
        failure_persistence: None,
        ..Config::default()
    }
}

fn number_from_environment(variable: &str) -> Option<u32> {
    let value = std::env::var(variable).ok()?;
    Some(value.parse().expect("the variable holds a whole number"))
}
