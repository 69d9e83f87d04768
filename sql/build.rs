//! Embeds the SQL files. A debug build also reads them from this folder when it runs, so that an edit
//! needs no compile.

#[path = "src/folder.rs"]
mod folder;

use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let files = folder::read(Path::new(&env::var("CARGO_MANIFEST_DIR")?))?;
    // As literals, because cargo would watch the files of `include_str!`.
    fs::write(Path::new(&env::var("OUT_DIR")?).join("files.rs"), format!("&{files:?}"))?;
    println!("cargo::rustc-check-cfg=cfg(reads_folder)");
    if env::var("PROFILE")? == "debug" {
        println!("cargo::rustc-cfg=reads_folder\ncargo::rerun-if-changed=build.rs");
    } else {
        println!("cargo::rerun-if-changed=.");
    }
    Ok(())
}
