//! Reads the SQL files from the disk.

use std::path::Path;
use std::{fs, io};

/// The path and text of each SQL file in the folders of `root`, in the order of their paths.
pub fn read(root: &Path) -> io::Result<Vec<(String, String)>> {
    let mut files = Vec::new();
    for folder in fs::read_dir(root)? {
        let folder = folder?;
        if !folder.file_type()?.is_dir() {
            continue;
        }
        for file in fs::read_dir(folder.path())? {
            let file = file?;
            let path = format!("{}/{}", folder.file_name().display(), file.file_name().display());
            if path.ends_with(".sql") {
                files.push((path, fs::read_to_string(file.path())?));
            }
        }
    }
    files.sort();
    Ok(files)
}
