//! Reads the SQL files from the disk.

use std::path::Path;
use std::{fs, io};

/// The path and text of each SQL file below `root`, in the order of their paths.
pub fn read(root: &Path) -> io::Result<Vec<(String, String)>> {
    let (mut files, mut folders) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder))? {
            let entry = entry?;
            let path = format!("{folder}{}", entry.file_name().display());
            if entry.file_type()?.is_dir() {
                folders.push(path + "/");
            } else if path.ends_with(".sql") {
                files.push((path, fs::read_to_string(entry.path())?));
            }
        }
    }
    files.sort();
    Ok(files)
}
