//! On random histories with renames, a plan says of each pick what git does with it.

use proptest::prelude::*;
use serde_json::json;

use crate::support::*;

const FOLDERS: [&str; 3] = ["src", "src/io", "lib"];

/// What to do, to which file, at which line, and on which side.
type Step = (u8, usize, usize, bool);

fn text(name: usize) -> String {
    (0..12).map(|line| format!("let value_{name}_{line} = compute({line});\n")).collect()
}

fn play(repo: &Repo, number: usize, (action, file, line, is_on_branch): Step) -> Option<String> {
    let branch = if is_on_branch { "1.x" } else { "main" };
    repo.switch(branch);
    let listing = repo.git(&["ls-files"]);
    let paths: Vec<&str> = listing.lines().collect();
    let (path, folder) = (paths[file % paths.len()], FOLDERS[line % FOLDERS.len()]);
    let edits = match action {
        0 => vec![add(&format!("{folder}/new_{number}.rs"), text(number + 10))],
        1 => vec![rename(path, &format!("{folder}/moved_{number}.rs"))],
        2 => {
            let inside = paths.iter().filter_map(|path| Some((path, path.strip_prefix(folder)?)));
            inside.map(|(path, rest)| rename(path, &format!("folder_{number}{rest}"))).collect()
        }
        3 if paths.len() > 2 => {
            repo.git(&["rm", "--quiet", path]);
            Vec::new()
        }
        _ => {
            let old = std::fs::read_to_string(repo.path().join(path)).unwrap();
            let old = old.lines().nth(line).unwrap();
            vec![edit(path, old, &format!("let edit_{number} = recompute({line});"))]
        }
    };
    Some(repo.commit(branch, &format!("Step {number}"), edits)).filter(|_| !is_on_branch)
}

#[tokio::test]
async fn a_clean_pick_applies_and_one_that_is_set_aside_as_a_conflict_does_not() {
    let step = (0..9_u8, 0..50_usize, 0..12_usize, prop::bool::weighted(0.2));
    let mut seen = std::collections::BTreeSet::new();
    for steps in samples(prop::collection::vec(step, 24), 4) {
        let repo = Repo::empty();
        repo.commit(
            "main",
            "Start",
            (0..6).map(|n| add(&format!("{}/file_{n}.rs", FOLDERS[n % 3]), text(n))),
        );
        repo.fork("1.x");
        let commits: Vec<String> =
            steps.iter().enumerate().filter_map(|(at, &step)| play(&repo, at, step)).collect();
        let named: Vec<&String> = commits.iter().step_by(2).collect();
        let engine = repo.engine_without_ledger();
        engine.ingest(&repo.path(), Default::default(), ()).await.unwrap();

        let alone = json!({"branch": "1.x", "commit": named, "max_prerequisites": 0});
        let mut rows = ask(&engine, "backport_plan", alone).await.unwrap().rows().unwrap();
        rows.sort_by_key(|row| commits.iter().position(|sha| row["merge_sha"] == **sha));
        repo.git(&["switch", "--detach", "1.x"]);
        for row in rows.iter().filter(|row| row["status"] == "clean" || row["status"] == "conflict") {
            let command =
                row["command"].as_str().unwrap().replacen("git", "git -c merge.directoryRenames=true", 1);
            let is_clean = repo.shell(&command).code == 0;
            assert_eq!(is_clean, row["status"] == "clean", "{row} of {steps:?}");
            repo.git(&["reset", "--hard"]);
            seen.insert(row["status"].to_string());
        }

        let plan = ask(&engine, "backport_plan", json!({"branch": "1.x", "commit": named})).await.unwrap();
        repo.shell(plan.parts[0].summary[0]["script"].as_str().unwrap()).ok();
        seen.extend(plan.rows().unwrap().iter().map(|row| row["role"].to_string()));
    }
    assert_eq!(seen.len(), 4, "the histories have clean picks, conflicts and prerequisites: {seen:?}");
}
