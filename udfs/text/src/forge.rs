//! The addresses of a forge's pages.

/// The page of a pull request, or else of a commit. `project` is the address of the repository's own page. A host that
/// is not known by its name is taken for GitHub Enterprise.
pub fn change_url(project: &str, number: Option<i64>, sha: Option<&str>) -> Option<String> {
    let host = project.strip_prefix("https://").or(project.strip_prefix("http://"))?.split('/').next()?;
    let (pulls, commits) = match host {
        "bitbucket.org" => ("pull-requests", "commits"),
        _ if host.contains("gitlab") => ("-/merge_requests", "-/commit"),
        _ if ["codeberg", "gitea", "forgejo"].iter().any(|name| host.contains(name)) => ("pulls", "commit"),
        _ => ("pull", "commit"),
    };
    let page =
        number.map(|number| format!("{pulls}/{number}")).or(sha.map(|sha| format!("{commits}/{sha}")))?;
    Some(format!("{}/{page}", project.trim_end_matches('/')))
}
