use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::Outcome;

const PACKAGE: &str = "duckdb==1.4.1";
const SCRIPT: &str =
    "import duckdb, sys\nfor query in sys.argv[1:]: print(duckdb.sql(query).fetchall()[0][0])";

/// Installed on first use, beside the build.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(PACKAGE);
    if !folder.exists() {
        let draft = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        Outcome::of(
            Command::new("python3").args(["-m", "pip", "install", PACKAGE, "--target"]).arg(draft.path()),
        )
        .ok();
        // Another test process may have been quicker.
        assert!(std::fs::rename(draft.path(), &folder).is_ok() || folder.exists());
    }
    folder
});

/// The first value that DuckDB gives for each query.
pub fn duckdb(queries: &[String]) -> Vec<String> {
    let out =
        Outcome::of(Command::new("python3").env("PYTHONPATH", &*FOLDER).args(["-c", SCRIPT]).args(queries))
            .ok();
    out.lines().map(str::to_owned).collect()
}
