//! Functions of the versions in manifests and lock files.

use datafusion::arrow::datatypes::DataType::Utf8View;
use prlake_text::dependencies;
use prlake_text::diff::Hunk;

use crate::{Function, Manual};

pub fn dependency_updates() -> Function {
    let manual = Manual {
        syntax: "dependency_updates(path, hunk)",
        about: "The dependencies that a hunk raises or removes in a manifest or lock file of Go, Cargo, npm, pip, \
                Maven or Gradle. Each has `name`, `old_version`, `new_version`, `is_in_manifest`, and \
                `is_only_versions` if the hunk edits nothing else. In any other file, it finds the lines whose \
                version of three numbers is raised, and is null if there are none.",
        example: r"SELECT dependency_updates('requirements.txt', E'-basket==2.0.1\n+basket==2.0.3')[1]['new_version'] AS version",
    };
    Function::per_row(manual, [Utf8View, Utf8View], |call| {
        dependencies::dependency_updates(call.text(0)?, &Hunk::parse(call.text(1)?))
    })
}

pub fn dependency_versions() -> Function {
    let manual = Manual {
        syntax: "dependency_versions(path, text, name)",
        about: "Each version of a dependency that a file asks for. A range gives its lower bound. \
                `name` is as `dependency_updates` gives it.",
        example: r"SELECT dependency_versions('go.mod', 'require example.org/basket v1.0.1', 'example.org/basket') AS versions",
    };
    Function::per_row(manual, [Utf8View, Utf8View, Utf8View], |call| {
        Some(dependencies::dependency_versions(call.text(0)?, call.text(1)?, call.text(2)?))
    })
}

pub fn compare_versions() -> Function {
    let manual = Manual {
        syntax: "compare_versions(a, b)",
        about: "-1, 0 or 1, as version `a` of a dependency is earlier than, equal to or later than `b`. Pre-releases \
                and Go's pseudo-versions come before their release.",
        example: "SELECT compare_versions('1.10.0', '1.9.2') AS later, compare_versions('2.0.0-rc.1', '2.0') AS earlier",
    };
    Function::per_row(manual, [Utf8View, Utf8View], |call| {
        dependencies::compare_versions(call.text(0)?, call.text(1)?).map(|order| order as i64)
    })
}
