//! The list of ops, from which the commands, routes, tools and table functions are made.

use std::sync::LazyLock;

use prlake_error::{Error, Result};
use prlake_records::names::suggestion;
use prlake_settings::schema::{Field, Shape};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::aliases::{Alias, Aliases};
use crate::plan::Op;
use crate::{
    AffectedReleases, BackportGap, BackportGaps, BackportPlan, BisectCandidates, BlameRange, Branches,
    ContextPack, Conventions, DuplicateCheck, FirstBuild, History, PrCheck, ReleaseNotes, ReviewBrief,
    Search, SymbolHistory,
};

type Reader = fn(&Shape, Map<String, Value>) -> Result<Box<dyn Op>, String>;

/// What an op's struct says beside its fields.
pub(crate) trait Arguments: Op + JsonSchema + DeserializeOwned + 'static {
    /// Its own other names for arguments.
    const ALIASES: &[Alias] = &[];
    /// The argument that the branch of a namespace gives. The op need not have it.
    const BRANCH: &str = "branch";
}

/// An op, as surfaces see it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Entry {
    /// Its name in `snake_case`.
    pub name: &'static str,
    /// What it asks about: `code` or `tracker`. Its route is `/v1/<family>.<name>`.
    pub family: &'static str,
    /// What it does, and its arguments.
    pub shape: Shape,
    /// Command-line arguments that show it at work.
    pub example: &'static str,
    /// The arguments that give a draft. With none of them, the command line takes the clone's `HEAD`.
    #[doc(hidden)]
    pub draft: &'static [&'static str],
    /// The argument that the branch of a namespace gives, if the op has one.
    #[doc(hidden)]
    pub branch: Option<Field>,
    aliases: Aliases,
    reader: Reader,
}

impl Entry {
    fn of<T: Arguments>(name: &'static str, example: &'static str) -> Self {
        let shape = Shape::of::<T>();
        Self {
            name,
            family: "code",
            example,
            draft: &[],
            branch: shape.field(T::BRANCH).cloned(),
            aliases: Aliases::new(&shape, T::ALIASES),
            shape,
            reader: |shape, typed| Ok(Box::new(shape.read::<T>("argument", typed)?)),
        }
    }

    /// The op with these arguments, under their own names or their aliases. Numbers may be given as text, and a list as
    /// one value.
    pub fn with_arguments(&self, arguments: Map<String, Value>) -> Result<Box<dyn Op>> {
        (self.reader)(&self.shape, self.without_aliases(arguments)?).map_err(Error::Argument)
    }

    /// The arguments under their own names.
    #[doc(hidden)]
    pub fn without_aliases(&self, arguments: Map<String, Value>) -> Result<Map<String, Value>> {
        self.aliases.resolve(&self.shape, arguments).map_err(Error::Argument)
    }

    /// The other names for its arguments. One that has an argument's own name takes it as a list.
    pub fn aliases(&self) -> impl Iterator<Item = &Field> {
        self.aliases.fields()
    }

    /// Whether it answers for several branches, and so takes `namespaces`.
    #[doc(hidden)]
    pub fn takes_namespaces(&self) -> bool {
        self.branch.as_ref().is_some_and(|branch| branch.is_list)
    }
}

/// Every op.
pub fn all() -> &'static [Entry] {
    static OPS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
        vec![
            Entry::of::<BackportGaps>("backport_gaps", "https://github.com/pytest-dev/pytest --check"),
            Entry::of::<BackportGap>("backport_gap", "--pr 1234 --branch 2.1"),
            Entry::of::<BackportPlan>("backport_plan", "--branch 2.1 --script > picks.sh"),
            Entry::of::<ReleaseNotes>("release_notes", "--since v2.1.3 --tag v2.1.4"),
            Entry::of::<FirstBuild>("first_build", "--pr 1234"),
            Entry::of::<AffectedReleases>("affected_releases", "--advisory CVE-2025-1234"),
            Entry::of::<Branches>("branches", "https://github.com/helm/helm"),
            Entry::of::<Search>("search", "--query 'connection leak' --kind change --since 2025-01-01"),
            Entry::of::<History>("history", "--path src/main.rs --limit 5"),
            Entry::of::<SymbolHistory>("symbol_history", "--symbol Pool.take"),
            Entry::of::<BlameRange>(
                "blame_range",
                "--path src/pool.py --lines 10-40 --base v2.3.0 --head 2.4",
            ),
            Entry::of::<ContextPack>("context_pack", "--body-file issue.md --max-tokens 2000"),
            Entry::of::<ReviewBrief>("review_brief", "--pr 1234 --tier full"),
            Entry::of::<Conventions>("conventions", "--commit HEAD --title 'Fix the pool'"),
            Entry {
                draft: &["title", "path", "symbol", "issue", "diff", "commit", "pr"],
                ..Entry::of::<PrCheck>(
                    "pr_check",
                    "--title 'Fix the pool' --path src/pool.py --fail-on duplicate_of",
                )
            },
            Entry {
                family: "tracker",
                ..Entry::of::<DuplicateCheck>(
                    "duplicate_check",
                    "--title 'The pool hangs' --body-file issue.md",
                )
            },
            Entry::of::<BisectCandidates>(
                "bisect_candidates",
                "--text-file crash.txt --good-version 2.3.0 --bad-version 2.4.0",
            ),
        ]
    });
    &OPS
}

/// The op of this name, in either `snake_case` or `kebab-case`.
pub fn find(name: &str) -> Result<&'static Entry> {
    let name = name.to_lowercase().replace('-', "_");
    all().iter().find(|op| op.name == name).ok_or_else(|| {
        Error::Argument(format!(
            "there is no op {name:?}; {}",
            suggestion(&name, all().iter().map(|op| op.name))
        ))
    })
}
