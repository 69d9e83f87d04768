//! Runs the target that `PRLAKE_FUZZ` names under libFuzzer. `fuzz/run` builds and starts it.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let name = std::env::var("PRLAKE_FUZZ").unwrap_or_default();
    prlake_fuzz::TARGETS.iter().find(|target| target.0 == name).expect("PRLAKE_FUZZ names a target").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
