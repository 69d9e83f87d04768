//! Integration tests of prlake
