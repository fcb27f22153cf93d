//! Seeded property tests.

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// `GRACELINT_SEED` and `GRACELINT_ROUNDS` try other and more inputs.
pub fn for_all<S: Strategy>(rounds: u32, inputs: S, check: impl Fn(S::Value)) {
    let variable = |name| {
        std::env::var(name)
            .ok()
            .map(|text: String| text.parse::<u32>().unwrap())
    };
    let config = Config {
        cases: variable("GRACELINT_ROUNDS").unwrap_or(rounds),
        rng_seed: RngSeed::Fixed(variable("GRACELINT_SEED").unwrap_or(1).into()),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    let result = TestRunner::new(config).run(&inputs, |input| {
        check(input);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}
