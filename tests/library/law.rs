//! Trying a law on generated cases.
//!
//! A law about results holds for a converter that refuses everything. So each case tells whether it came to a
//! result, and the test demands that enough did.

use std::cell::RefCell;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

/// What became of a case in which the law held.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tried {
    Converted,
    Refused,
}

#[must_use = "a law proves nothing unless enough cases were converted"]
pub struct Tally(Vec<Tried>);

impl Tally {
    /// Asserts that at least `percent` of the cases ended as `wanted`.
    #[track_caller]
    pub fn demand(&self, wanted: Tried, percent: usize) {
        let share = 100 * self.0.iter().filter(|&&tried| tried == wanted).count() / self.0.len();
        assert!(share >= percent, "only {share}% of the cases were {wanted:?}, and {percent}% have to be");
    }
}

/// The same cases on every run. `PROPTEST_CASES` asks for more.
pub fn config() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(400, |cases| cases.parse().unwrap());
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(cases) }
}

/// Asserts `law` of each case, and shows the smallest one that breaks it.
#[track_caller]
pub fn holds<Cases: Strategy>(cases: Cases, law: impl Fn(Cases::Value) -> Result<Tried, TestCaseError>) -> Tally {
    let tally = RefCell::new(Vec::new());
    let verdict = TestRunner::new(config()).run(&cases, |case| law(case).map(|tried| tally.borrow_mut().push(tried)));
    if let Err(failure) = verdict {
        panic!("{failure}");
    }
    Tally(tally.into_inner())
}
