//! Bad input gets one clear line, and the lake stays whole.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::support::*;

#[test]
fn each_mistake_names_its_cause_and_the_next_step() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.git(&["init", "../empty"]);
    repo.git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", repo.path().display());
    repo.git(&["clone", "--depth=1", &url, "../shallow"]);
    repo.git(&["clone", "--bare", "--filter=blob:none", &url, "../partial"]);
    let report = repo.run(&["backport-gaps"]).ok();

    let mistakes = [
        "backport-gaps ..",
        "ingest ../empty",
        "ingest ../shallow",
        "ingest ../partial",
        "ingest --trunk nope",
        "ingest --branch [",
        "ingest --since 2025-13-01",
        "ingest --lake s3://key:se/cret@bucket/lake",
        "backport-gaps --since 01/02/2025",
        "backport-gaps --branch 9.9",
        "backport-gaps --scope most",
        "backport-gaps --repo tol",
        "backport-gaps --lake ../none",
        "backport-gaps --store --branch 1.x",
        "backport-gap",
        "backport-gap --pr 99",
        "backport-gap --pr -1",
        "backport-gap --commit 0000000",
        "backport-gap --commit main",
        "history --pr 99",
        "history --path src --branch nope",
        "history --symbol total --pr 7",
        "symbol-history --symbol totl",
        "blame-range --path src/sum.rs",
        "blame-range --path src/sum.rs --lines 9-3",
        "blame-range --path src/sum.rs --lines 1-401",
        "blame-range --path src/sum.rs --lines 90-99",
        "blame-range --path sum.rs --lines 1",
        "blame-range --path src/sum.rs --lines 1 --base 9.9",
        "blame-range --path src/sum.rs --lines 1 --base main --head 1.x",
        "context-pack",
        "context-pack --body-file ../none.md",
        "context-pack --issue 5",
        "context-pack --pr 99",
        "review-brief --pr 99",
        "review-brief --commit nope",
        "review-brief --diff hello",
        "conventions --pr 7 --path src",
        "first-build --pr 99",
        "decision retire D-1",
        "decision import ../empty",
        "tracker link ../none.csv",
        "tracker unlink jira",
        "backfill-prs",
        "backfill-prs --github nope",
        "worker --once",
        "tables comits",
        "sql --file ../none.sql",
    ];
    let home = repo.home().canonicalize().unwrap().display().to_string();
    let said = mistakes.map(|line| {
        format!("$ {line}\n{}", repo.run(&line.split(' ').collect::<Vec<_>>()).error().replace(&home, "~"))
    });
    insta::assert_snapshot!(said.join("\n"));
    assert_eq!(repo.run(&["backport-gaps"]).ok(), report);
}

#[test]
fn a_read_only_lake_answers_and_refuses_to_be_written() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.run(&["ingest"]).ok();
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    // Root may write anywhere, so it runs the program as a user who may not.
    let is_root = Outcome::of(Command::new("id").arg("-u")).ok().trim() == "0";
    let program = repo.home().join("prlake");
    fs::copy(env!("CARGO_BIN_EXE_prlake-under-test"), &program).unwrap();
    fs::set_permissions(repo.home(), fs::Permissions::from_mode(0o755)).unwrap();
    let chmod = |mode| Outcome::of(Command::new("chmod").args(["-R", mode]).arg(repo.lake())).ok();
    let run = |arguments: &[&str]| {
        let mut command = Command::new("sh");
        command
            .args(["-c", "exec \"$0\" \"$@\""])
            .arg(&program)
            .args(arguments)
            .args(["--lake", "lake"])
            .current_dir(repo.home());
        Outcome::of(if is_root { command.uid(65534) } else { &mut command })
    };

    chmod("a-w");
    let refused = run(&["ingest", "tool"]).error();
    assert!(refused.starts_with("could not write to the lake") && refused.contains("--lake"), "{refused}");
    assert_eq!(run(&["sql", "--format=csv", "SELECT title FROM pr_history"]).ok(), "title\nStart\n");
    chmod("u+w");
}

#[test]
fn a_closed_pipe_ends_quietly_and_a_failed_gate_still_fails() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix CVE-2025-1234", [overflow_fix()]);
    repo.run(&["ingest"]).ok();
    let commands: [(&[&str], i32); 5] = [
        (&["backport-gaps"], 0),
        (&["backport-gaps", "--check", "--format=csv"], 1),
        (&["sql", "SELECT * FROM hunks", "--format=jsonl"], 0),
        (&["sql", "SELECT * FROM hunks", "--format=parquet"], 0),
        (&["explain", "history"], 0),
    ];
    for (arguments, code) in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome = Outcome::of(repo.program().args(arguments).stdout(Stdio::from(writer)));
        assert_eq!((outcome.code, outcome.err.as_str()), (code, ""), "{arguments:?}");
    }
}
