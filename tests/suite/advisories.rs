//! Importing OSV files, and finding the fix of an advisory.

use serde_json::{Value, json};

use crate::support::*;

fn record(id: &str, fixed: &str) -> Value {
    let range = json!({"type": "GIT", "repo": "https://example.org/tool", "events": [{"introduced": "0"}, {"fixed": fixed}]});
    json!({"id": id, "modified": "2025-01-31T00:00:00Z", "aliases": ["CVE-2025-1234"], "affected": [{"ranges": [range]}]})
}

async fn fixes_of(repo: &Repo, id: &str) -> String {
    lines(
        &repo.try_op("affected_releases", json!({"advisory": id})).await.unwrap().parts[0].summary,
        "pr_number",
    )
}

#[tokio::test]
async fn an_imported_fix_is_a_security_fix_until_its_advisory_is_removed_or_withdrawn() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    let fix = repo.squash_pr(2, "Saturate", [overflow_fix()]);
    // Databases name the commit of a branch as often as the trunk's.
    let backport = repo.cherry_pick("2.x", &fix);
    repo.switch("main");
    repo.run(&["backport-gaps", "--check"]).ok();

    let id = "GHSA-aaaa-bbbb-cccc";
    let saved = format!("\u{feff}{:#}", record(id, &backport.to_uppercase())).replace('\n', "\r\n");
    repo.write("../osv/one.json", saved);
    let import = || repo.run(&["advisory", "import", "../osv"]).err;
    assert_eq!(import(), "Imported: 1, already there: 0.\n");
    assert_eq!(import(), "Imported: 0, already there: 1.\n");
    let wanted = || async {
        lines(&repo.op("backport_gaps", json!({"scope": "wanted", "branch": "1.x"})).await, "why advisories")
    };
    assert_eq!(wanted().await, format!(r#"security ["CVE-2025-1234","{id}"]"#));
    assert_eq!(fixes_of(&repo, "cve-2025-1234").await, "2");
    assert!(repo.run(&["advisory", "list"]).ok().contains(&backport[..12]));

    repo.run(&["advisory", "remove", id]).ok();
    assert_eq!(wanted().await, "");
    import();
    repo.write("../osv/one.json", json!({"id": id, "withdrawn": "2025-02-01T00:00:00Z"}).to_string());
    assert!(import().starts_with("Left out as withdrawn"));
    assert_eq!(wanted().await, "");
}

#[tokio::test]
async fn a_fix_commit_that_the_lake_lacks_is_reported_as_not_checked() {
    let repo = Repo::with_releases(&[]);
    let fix = repo.squash_pr(2, "Saturate", [overflow_fix()]);
    repo.ingest().await;
    let mut advisory = record("CVE-2025-1234", &fix);
    for (other, cause) in [(&fix[..12], ""), ("0123456789abcdef", "not_in_lake")] {
        advisory["references"] =
            json!([{"type": "FIX", "url": format!("https://example.org/commit/{other}")}]);
        repo.write("../one.json", advisory.to_string());
        repo.run(&["advisory", "import", "../one.json"]).ok();
        let answer = repo.try_op("affected_releases", json!({"advisory": "CVE-2025-1234"})).await.unwrap();
        assert_eq!(causes(&answer, "some_fixes"), cause);
    }
}

#[tokio::test]
async fn an_id_is_found_in_a_message_or_in_a_changelog() {
    let repo = Repo::with_releases(&[]);
    repo.commit("main", "Saturate (#2)\n\nThis is CVE-2025-1111.", [overflow_fix()]);
    repo.squash_pr(3, "Divide safely", [division_fix(), add("changelog/CVE-2025-2222.md", "A crash.\n")]);
    repo.squash_pr(4, "Index safely", [index_fix()]);
    let news = "# 1.0\n\n- Mend a crash with no items\n  (CVE-2025-3333, #4).\n- Speed up sums (#2).\n- Mend CVE-2025-4444.\n";
    repo.squash_pr(5, "Write the news", [add("CHANGELOG.md", news)]);
    repo.ingest().await;
    for (id, fix) in [("CVE-2025-1111", "2"), ("CVE-2025-2222", "3"), ("CVE-2025-3333", "4")] {
        assert_eq!(fixes_of(&repo, id).await, fix);
    }
    repo.write("../far.json", record("CVE-2025-5555", &"5".repeat(40)).to_string());
    assert!(repo.run(&["advisory", "import", "../far.json"]).err.starts_with("These name no fix commit"));
    let refusal = |id| repo.run(&["affected-releases", "--advisory", id]).error();
    insta::assert_snapshot!(["CVE-2025-111", "CVE-2025-4444", "CVE-2025-5555", "a crash"].map(refusal).join("\n"), @r#"
    no imported advisory, message or changelog has the id CVE-2025-111; import its OSV file with `prlake advisory import`, or name the fix with --commit or --pr
    CVE-2025-4444 is only mentioned in "Write the news", which names no fix; import its OSV file with `prlake advisory import`, or name the fix with --commit or --pr
    the imported advisory CVE-2025-5555 names no fix commit that the lake has; ingest again, or name the fix with --commit or --pr
    "a crash" is not the id of an advisory; write it like CVE-2025-1234
    "#);
}

#[tokio::test]
async fn a_malformed_file_is_named_and_nothing_is_imported() {
    let repo = Repo::with_releases(&[]);
    repo.write("good.json", record("CVE-2025-1", &"1".repeat(40)).to_string());
    let files = [
        "{\"id\": \"CVE-2025-2\",\n".to_owned(),
        String::new(),
        json!([{"summary": "No id"}]).to_string(),
        json!({"id": "CVE-2025-2", "affected": "all"}).to_string(),
        record("CVE-2025-2", "v1.2.3").to_string(),
        record("CVE-2025-2", "1234567").to_string().replace("GIT", "GIT."),
    ];
    let refusal = |text| {
        repo.write("bad.json", text);
        repo.run(&["advisory", "import", "good.json", "bad.json"]).error()
    };
    insta::assert_snapshot!(files.map(refusal).join("\n"), @r#"
    bad.json: it is not valid JSON (EOF while parsing a value at line 2 column 0); give a file in the OSV format
    bad.json: it has no record; give a file in the OSV format
    bad.json: record 1 is not valid OSV: missing field `id`; mend it, or download it again
    bad.json: the record "CVE-2025-2" is not valid OSV: invalid type: string "all", expected a sequence; mend it, or download it again
    bad.json: the record "CVE-2025-2" is not valid OSV: a GIT range has "v1.2.3", which is not a commit id; mend it, or download it again
    bad.json: the record "CVE-2025-2" is not valid OSV: a range has the type "GIT.", not GIT, SEMVER or ECOSYSTEM; mend it, or download it again
    "#);
    assert_eq!(repo.sql("SELECT count(*) FROM advisories").await, "0");
}
