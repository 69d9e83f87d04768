//! Names the permission that a token lacks.

use prlake_lake::{Error, Result};

use super::plan::List;
use super::reply::Reply;

/// The error for a list that GitHub refuses with 403.
pub(super) fn missing_for(list: List) -> Error {
    let (part, permission, otherwise) = match list {
        List::Pulls => ("pull requests", "Pull requests", ""),
        List::Comments => ("review comments", "Pull requests", ""),
        List::Issues => ("issues", "Issues", ""),
        List::Runs => ("CI runs", "Actions", ", or set github_builds = false"),
    };
    Error::MissingPermission { part, permission, otherwise }
}

/// Fails if GraphQL withheld pull requests or their commits. To store the nulls would make them pass for read.
pub(super) fn check(reply: &Reply) -> Result<()> {
    for error in reply.errors().filter(|error| error["type"] == "FORBIDDEN") {
        let path = error["path"].as_array().map_or(&[][..], Vec::as_slice);
        if path.iter().any(|field| field == "commits" || field == "mergeCommit" || field == "commit") {
            return Err(Error::MissingPermission { part: "commits", permission: "Contents", otherwise: "" });
        } else if path.len() == 2 && path[1] == "pullRequests" {
            return Err(missing_for(List::Pulls));
        }
    }
    Ok(())
}
