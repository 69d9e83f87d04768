//! The benchmark that edits a lake's files by hand must keep up with the format. No time is asserted.

use std::path::Path;
use std::process::Command;

#[test]
fn a_lake_that_was_aged_by_a_day_takes_the_next_ingest() {
    let benches = Path::new(env!("CARGO_BIN_EXE_prlake-benches"));
    let prlake = benches.with_file_name("prlake-under-test");
    assert!(prlake.exists(), "{} is not built; give `--workspace` to `cargo test`", prlake.display());

    let done =
        Command::new(benches).args(["--days=1", "--runs=1", "--program"]).arg(prlake).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    assert!(String::from_utf8_lossy(&done.stdout).contains("day 1: ingest"));
}
