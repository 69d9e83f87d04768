//! The steps of a sync, the most valuable first.

/// A list that GitHub orders by time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum List {
    Pulls,
    Issues,
    Comments,
    Runs,
}

impl List {
    pub const ALL: [Self; 4] = [Self::Pulls, Self::Issues, Self::Comments, Self::Runs];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pulls => "pull requests",
            Self::Issues => "issues",
            Self::Comments => "review comments",
            Self::Runs => "CI runs",
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    OpenPrs,
    Walk(List),
    Batches,
    OpenFiles,
    ClosedFiles,
    Commits,
    Timelines,
}

pub(super) const WITH_TOKEN: &[Step] = &[
    Step::OpenPrs,
    Step::Walk(List::Pulls),
    Step::Batches,
    Step::Walk(List::Issues),
    Step::Walk(List::Comments),
    Step::Walk(List::Runs),
];
/// Files, commits and timelines cost a request for each pull request.
pub(super) const WITHOUT_TOKEN: &[Step] = &[
    Step::OpenPrs,
    Step::Walk(List::Pulls),
    Step::OpenFiles,
    Step::Walk(List::Comments),
    Step::Walk(List::Issues),
    Step::Walk(List::Runs),
    Step::Commits,
    Step::Timelines,
    Step::ClosedFiles,
];

impl Step {
    pub fn parts(self) -> &'static [&'static str] {
        match self {
            Self::OpenPrs => &["open_prs"],
            Self::Walk(List::Pulls) => &["prs"],
            Self::Walk(List::Issues) => &["issues"],
            Self::Walk(List::Comments) => &["reviews"],
            Self::Walk(List::Runs) => &["builds"],
            Self::Batches => &["files", "commits", "reviews", "timelines"],
            Self::OpenFiles | Self::ClosedFiles => &["files"],
            Self::Commits => &["commits"],
            Self::Timelines => &["timelines"],
        }
    }
}
