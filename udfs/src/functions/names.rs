//! Functions of tag, branch and file names.

use std::sync::Arc;

use datafusion::arrow::array::{AsArray, StringArray};
use datafusion::arrow::datatypes::DataType::{Utf8, Utf8View};

use crate::{FileClass, Function, Manual, Version};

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
