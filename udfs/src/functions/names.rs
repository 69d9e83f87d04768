//! Functions of the names of tags, branches, files, advisories and pages.

use std::sync::Arc;

use datafusion::arrow::array::{AsArray, StringArray};
use datafusion::arrow::datatypes::DataType::{Int64, Utf8, Utf8View};

use crate::{FileClass, Function, Manual, Version, text_list};

pub fn version_key() -> Function {
    let manual = Manual {
        syntax: "version_key(name)",
        about: "Text that sorts as the version in a tag or branch name does, with pre-releases \
                before their release. Null if the name has no number.",
        example: "SELECT version_key('v1.10.0-rc.1') BETWEEN version_key('1.9') AND version_key('release/1.10') AS in_order",
    };
    Function::new(manual, [Utf8View], Utf8, |args| {
        let keys = args[0].as_string_view().iter().map(|name| Some(Version::parse(name?)?.key()));
        Ok(Arc::new(keys.collect::<StringArray>()))
    })
}

pub fn package_name() -> Function {
    let manual = Manual {
        syntax: "package_name(name)",
        about: "The package that a versioned branch or tag is for, in lower case. Null if the name has only a \
                version and words such as `release`.",
        example: "SELECT package_name('@acme/files@1.0.0') AS of_tag, package_name('release-1.0/files') AS of_branch",
    };
    Function::per_row(manual, [Utf8View], |call| prlake_text::package_name(call.text(0)?))
}

pub fn branch_for() -> Function {
    let manual = Manual {
        syntax: "branch_for(name, branches)",
        about: "The one of `branches` that a name, version or tag means: the branch of that name, else the branch \
                of the same package with the longest version that it extends. Null if there is none.",
        example: "SELECT branch_for('2.1.4', ['2.x', 'release/2.1']) AS closest, branch_for('2.2', ['2.x', 'release/2.1']) AS series",
    };
    Function::per_row(manual, [Utf8View, text_list()], |call| {
        let branches: Vec<String> = call.value(1)?;
        let branches: Vec<&str> = branches.iter().map(String::as_str).collect();
        prlake_text::branch_for(call.text(0)?, &branches).map(str::to_owned)
    })
}

pub fn advisory_ids() -> Function {
    let manual = Manual {
        syntax: "advisory_ids(text)",
        about: "The distinct ids of security advisories in a text: CVE, GHSA and the other databases that OSV lists.",
        example: "SELECT advisory_ids('Fixes cve-2025-1234 and GO-2026-5158') AS ids",
    };
    Function::per_row(manual, [Utf8View], |call| Some(prlake_text::advisory_ids(call.text(0)?)))
}

pub fn file_class() -> Function {
    let manual = Manual {
        syntax: "file_class(path)",
        about: "What a file is for, judged by its path: `source`, `test`, `docs`, `build`, \
                `config`, `generated` or `vendored`.",
        example: "SELECT file_class('pkg/oci/spec_test.go') AS class",
    };
    Function::new(manual, [Utf8View], Utf8, |args| {
        let classes = args[0].as_string_view().iter().map(|path| Some(FileClass::of(path?).as_str()));
        Ok(Arc::new(classes.collect::<StringArray>()))
    })
}

pub fn change_url() -> Function {
    let manual = Manual {
        syntax: "change_url(url, pr_number, sha)",
        about: "The page of a pull request on its forge, or of the commit if the number is null. `url` is that of a row \
                of `branches`. A host that does not name another forge is taken for GitHub.",
        example: "SELECT change_url('https://gitlab.com/acme/tool', 7, '0123abc') AS url",
    };
    Function::per_row(manual, [Utf8View, Int64, Utf8View], |call| {
        prlake_text::change_url(call.text(0)?, call.value(1), call.text(2))
    })
}

pub fn is_bot() -> Function {
    let manual = Manual {
        syntax: "is_bot_name(name)",
        about: "Whether a login or a name is a bot's: it ends in `[bot]` or in the word `bot` or `robot`, or is that of a \
                well-known service.",
        example: "SELECT is_bot_name('k8s-ci-robot') AS robot, is_bot_name('Ann Talbot') AS person",
    };
    Function::per_row(manual, [Utf8View], |call| Some(prlake_text::is_bot(call.text(0)?)))
}
