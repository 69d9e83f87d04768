//! Ancestry between commits.

use std::sync::{Arc, OnceLock};

use datafusion::arrow::array::{ArrayRef, AsArray, BooleanArray, StringArray};
use datafusion::arrow::datatypes::DataType::{Boolean, Int64, Utf8, Utf8View};
use datafusion::arrow::datatypes::Int64Type;
use datafusion::common::{Result, exec_datafusion_err};

use crate::{CommitGraph, Function, Manual, Reach, list_of};

/// A graph that may be filled after the functions are registered, so only queries that use it pay.
pub type SharedGraph = Arc<OnceLock<CommitGraph>>;

fn loaded(graph: &SharedGraph) -> Result<&CommitGraph> {
    graph
        .get()
        .ok_or_else(|| exec_datafusion_err!("the commit graph is not loaded; set it before the query runs"))
}

fn pairs(args: &[ArrayRef]) -> impl Iterator<Item = (Option<&str>, Option<&str>)> {
    args[0].as_string_view().iter().zip(args[1].as_string_view())
}

pub fn is_ancestor(graph: SharedGraph) -> Function {
    let manual = Manual {
        syntax: "is_ancestor(a, b)",
        about: "Whether commit `a` is `b` or one of its ancestors. Ids may be abbreviated. Null if \
                either is not in the lake.",
        example: "SELECT branch, is_ancestor(fork_sha, tip_sha) AS descends FROM branches WHERE NOT is_trunk ORDER BY branch",
    };
    Function::new(manual, [Utf8View, Utf8View], Boolean, move |args| {
        let graph = loaded(&graph)?;
        Ok(Arc::new(pairs(args).map(|(a, b)| graph.is_ancestor(a?, b?)).collect::<BooleanArray>()))
    })
}

pub fn merge_base(graph: SharedGraph) -> Function {
    let manual = Manual {
        syntax: "merge_base(a, b)",
        about: "A best common ancestor of two commits: one of those that `git merge-base --all` \
                lists. Null if they have none, or either is not in the lake.",
        example: "SELECT b.branch, merge_base(b.tip_sha, t.tip_sha) = b.fork_sha AS at_fork FROM branches b JOIN branches t ON t.repo = b.repo AND t.is_trunk WHERE NOT b.is_trunk ORDER BY 1",
    };
    Function::new(manual, [Utf8View, Utf8View], Utf8, move |args| {
        let graph = loaded(&graph)?;
        Ok(Arc::new(pairs(args).map(|(a, b)| graph.merge_base(a?, b?)).collect::<StringArray>()))
    })
}

pub fn reaches() -> Function {
    let manual = Manual {
        syntax: "reaches(reach, ordinal)",
        about: "Whether a branch or tag contains a commit, from the `reach` column of the one and \
                the `ordinal` column of the other, in one repository. It needs no graph.",
        example: "SELECT reaches([0, 41, 50, 52], 51) AS inside, reaches([0, 41, 50, 52], 45) AS outside",
    };
    Function::new(manual, [list_of(Int64), Int64], Boolean, |args| {
        let reaches = args[0].as_list::<i32>();
        let bounds = reaches.values().as_primitive::<Int64Type>().values();
        let rows = reaches.offsets().windows(2).zip(args[1].as_primitive::<Int64Type>()).enumerate();
        let answers = rows.map(|(row, (ends, ordinal))| {
            let ordinal = ordinal.filter(|_| args[0].is_valid(row))?;
            Some(Reach::bounds_contain(&bounds[ends[0] as usize..ends[1] as usize], ordinal))
        });
        Ok(Arc::new(answers.collect::<BooleanArray>()))
    })
}
