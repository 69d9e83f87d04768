//! What is searched: the stems of messages, diffs and tracker records, and sentence vectors.

table! {
    /// The `search_terms` of a change's own text.
    ChangeTerms in "change_terms" by BranchYear {
        /// The change.
        merge_sha: String,
        /// Of its title.
        title_terms: String,
        /// Of the first 10,000 characters of its body.
        body_terms: String,
        /// The `name_terms` of its files.
        name_terms: String,
    }
}

table! {
    /// The `search_terms` of a commit that a change merged.
    CommitTerms in "commit_terms" by BranchYear {
        /// The change.
        merge_sha: String,
        /// The commit.
        sha: String,
        /// Of the first 10,000 characters of its message.
        terms: String,
    }
}

table! {
    /// The `search_terms` of what a change did to a source, build or config file.
    EditTerms in "edit_terms" by BranchYear {
        /// The change.
        merge_sha: String,
        /// The file, as in `file_changes`.
        path: String,
        /// The `symbol` of each hunk.
        symbols: Vec<String>,
        /// Of the first 20,000 characters of each hunk that edits more than whitespace, context included.
        terms: String,
    }
}

table! {
    /// The `search_terms` of a row of `gh_items` or `tracker_items`.
    ItemTerms in "item_terms" by Repo {
        /// `github`, or the name of the tracker.
        tracker: String,
        /// `issue` or `pr`.
        kind: String,
        /// Its number or key, in upper case.
        key: String,
        /// The branch that a pull request targets.
        base_branch: Option<String>,
        /// Of its title.
        title_terms: String,
        /// Of the first 10,000 characters of its description.
        body_terms: String,
        /// The `name_terms` of its files.
        name_terms: String,
    }
}

table! {
    /// What a change's title and body mean to a sentence model. `prlake embed` fills it.
    ChangeVector in "change_vectors" by BranchYear {
        /// The change.
        merge_sha: String,
        /// The model, as the setting `embedding_model` names it.
        model: String,
        /// The embedding, scaled to whole numbers up to 127. Compare two with `cosine_distance`.
        vector: Vec<i64>,
    }
}
