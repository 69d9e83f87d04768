//! Benchmarks of prlake
