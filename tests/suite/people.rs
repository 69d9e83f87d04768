//! Who wrote what: `.mailmap`, bots, co-authors and teams.

use crate::support::*;

fn commit_as(repo: &Repo, author: &str, message: &str) {
    repo.on("main", &["commit", "--allow-empty", "--author", author, "--message", message]);
}

#[tokio::test]
async fn authors_agree_with_git_shortlog_when_the_mailmap_comes_later() {
    let repo = Repo::with_releases(&[]);
    for author in [
        "Ann Example <ann@example.org>",
        "aex <ANN@laptop.example>",
        "bob <b@example.org>",
        "Cy <shared@example.org>",
        "Di <shared@example.org>",
    ] {
        commit_as(&repo, author, "Work");
    }
    let authors = "SELECT count(*) AS n, concat(author, ' <', author_email, '>') AS author FROM commits GROUP BY 2 ORDER BY 2";
    assert_eq!(repo.sql(authors).await.lines().count(), 6);

    let mailmap = "# People\r\nAnn Example <ann@example.org> <ann@laptop.example>\r\nnot a line\r\nBob Roe <b@example.org>\r\n\
                   Cy Poe <cy@example.org> Cy <shared@example.org>\r\n";
    repo.commit("main", "Add a mailmap", [add(".mailmap", mailmap)]);
    let shortlog = repo.git(&["shortlog", "--summary", "--email", "main"]);
    let shortlog: Vec<String> = shortlog.lines().map(|line| line.trim().replace('\t', " ")).collect();
    assert_eq!(repo.sql(authors).await, shortlog.join("\n"));
    assert_eq!(repo.sql("SELECT count(DISTINCT author) AS n FROM pr_history").await, "5");
    assert_eq!(
        repo.sql("SELECT unmapped_email FROM commits WHERE author = 'Cy Poe'").await,
        "shared@example.org"
    );
}

#[tokio::test]
async fn a_change_names_its_co_authors_and_says_whether_it_is_a_bot_s_or_a_backport() {
    let repo = Repo::with_releases(&["1.x"]);
    let trailers =
        "Fix overflow\n\nCo-authored-by: eve <eve@old.example>\nco-authored-by: Dev <dev@example.org>";
    let fix = repo.squash_pr(
        7,
        trailers,
        [overflow_fix(), add(".mailmap", "Eve Loe <eve@example.org> <eve@old.example>\n")],
    );
    let other = repo.commit("main", "Fix indexing (#8)", [index_fix()]);
    commit_as(
        &repo,
        "dependabot[bot] <49699333+dependabot[bot]@users.noreply.github.com>",
        "Bump a crate (#9)",
    );
    repo.cherry_pick("1.x", &fix);
    repo.on("1.x", &["cherry-pick", &other]);
    repo.commit("1.x", "Prepare 1.0.1", [add("VERSION", "1.0.1\n")]);

    let changes = "SELECT is_on_trunk, is_backport, is_by_bot, co_authors FROM pr_history WHERE ordinal > 0 ORDER BY branch DESC, ordinal";
    let expected = [
        r#"true false false ["Eve Loe"]"#,
        "true false false []",
        "true false true []",
        r#"false true false ["Eve Loe"]"#,
        "false true false []",
        "false false false []",
    ];
    assert_eq!(repo.sql(changes).await, expected.join("\n"));
    assert_eq!(
        repo.sql("SELECT name, login, is_bot FROM people ORDER BY name").await,
        "Dev - false\nEve Loe - false\ndependabot[bot] dependabot[bot] true"
    );
}

#[tokio::test]
async fn teams_are_read_as_people_save_them_and_a_bad_file_names_its_line() {
    let repo = Repo::with_releases(&[]);
    commit_as(&repo, "Zoë Roe <zoe@example.org>", "Work (#1)");
    let teams = "SELECT name, teams FROM people ORDER BY name";
    let stored = async |query| lines(&repo.engine().sql(query).await.unwrap().rows().unwrap(), "name teams");
    for text in [
        "team,person\nCore,dev@example.org\nDocs,Dev\nCore,zoe\u{308}\u{a0}roe\n",
        "\u{feff}Our teams\r\n\r\nEmail;Name;Team\r\nDEV@example.org;;Core\r\n;;\r\n;Dev;Docs\r\n;Zoë Roe;Core\r\n",
    ] {
        repo.write(".prlake/teams.csv", text);
        repo.run(&["ingest"]).ok();
        assert_eq!(stored(teams).await, "Dev [\"Core\",\"Docs\"]\nZoë Roe [\"Core\"]");
    }
    assert_eq!(stored("SELECT author AS name, team AS teams FROM pr_metrics").await, "Zoë Roe Core");

    repo.write(".prlake/teams.csv", "team,person\nCore,Dev\n,Zoë Roe\n");
    let error = repo.run(&["ingest"]).error();
    assert!(error.contains("teams.csv") && error.contains("3") && error.contains("needs a team"), "{error}");

    std::fs::remove_dir_all(repo.path().join(".prlake")).unwrap();
    std::fs::write(repo.home().join("all.csv"), "team,person\nOps,Dev\n").unwrap();
    Outcome::of(repo.program().env("PRLAKE_TEAMS_FILE", repo.home().join("all.csv")).arg("ingest")).ok();
    assert_eq!(stored(teams).await, "Dev [\"Ops\"]\nZoë Roe -");
}

/// A new column must not take a name that a released query reads, unqualified, from the other side of a join.
#[tokio::test]
async fn the_joins_of_the_first_release_stay_unambiguous() {
    let repo = Repo::with_releases(&[]);
    assert_eq!(
        repo.sql("SELECT count(*) AS n FROM pr_history JOIN branches USING (branch) WHERE is_trunk").await,
        "1"
    );
    let reviews = "SELECT count(*) AS n FROM pr_reviews r JOIN pr_history h ON h.pr_number = r.pr_number
        JOIN commits c ON c.merge_sha = h.merge_sha JOIN gh_items i ON i.number = r.pr_number WHERE NOT is_bot";
    assert_eq!(repo.sql(reviews).await, "0");
}
