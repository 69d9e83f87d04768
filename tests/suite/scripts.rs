//! Each op's script is wired as its files declare. `sql/README.md` states the rules.

use std::collections::BTreeSet;

use prlake::datasets::lake::RepoState;
use prlake::datasets::tables;
use prlake::ops;
use prlake::settings::{Settings, Sources};
use prlake_ops::{Target, ledger, metrics};
use prlake_script::{Inputs, Role, Script};
use prlake_sql::{Header, Source};
use serde_json::{Value, json};

use crate::support::*;

type Names = BTreeSet<String>;

/// Every script has it.
const HAS_MIRROR: &str = "$has_mirror";

fn on_nothing<T>(work: impl FnOnce(&Target<'_>) -> T) -> T {
    let (state, sources) = (RepoState::default(), Sources::default());
    let target = Target {
        repo: "",
        state: &state,
        settings: Settings::default(),
        dismissals: Vec::new(),
        sources: &sources,
        is_one_of_all: false,
        is_narrowed: false,
    };
    work(&target)
}

/// Each op's scripts with the inputs that they share, and then those that update the ledger.
fn script_groups() -> Vec<(Vec<&'static str>, Vec<String>)> {
    let names = |inputs: &Inputs| -> Vec<String> {
        let parameters = inputs.parameters.iter().map(|parameter| format!("${}", parameter.0));
        parameters.chain(inputs.tables.iter().map(|table| table.0.clone())).collect()
    };
    // Most ops make a plan with no arguments.
    let arguments = |op| if op == "blame_range" { json!({"path": "a", "lines": "1"}) } else { json!({}) };
    let other_scripts = [
        ("backport_gaps", json!({"stored": true})),
        ("history", json!({"symbol": "take"})),
        ("backport_plan", json!({"pr": 1})),
    ];
    let of_op = |(op, arguments): (&str, Value)| {
        let op = ops::find(op).unwrap().with_arguments(arguments.as_object().unwrap().clone()).unwrap();
        let plan = on_nothing(|target| op.plan(target)).unwrap();
        // With release branches, this op has another script.
        let other =
            (plan.script == "ops/affected_releases_of_trunk.sql").then_some("ops/affected_releases.sql");
        let scripts = plan.ledger_scripts.iter().map(|script| script.path).chain([plan.script]).chain(other);
        (scripts.collect(), names(&plan.inputs))
    };
    let update = on_nothing(|target| ledger::update_inputs(target, &Default::default())).unwrap();
    let of_metrics = on_nothing(|target| metrics::inputs(target, &[])).unwrap();
    let all = ops::all().iter().map(|op| (op.name, arguments(op.name))).chain(other_scripts);
    all.map(of_op)
        .chain([
            (vec![ledger::STALE_CHANGES, ledger::VERDICTS], names(&update)),
            (vec![metrics::SCRIPT], names(&of_metrics)),
        ])
        .collect()
}

fn lake_names() -> Names {
    let views = prlake_sql::views().map(|view| view.name);
    tables::all().map(|table| table.name).chain(views).map(str::to_owned).collect()
}

/// The stages and constants that a text makes.
fn made(script: &Script) -> Names {
    script.stages.iter().map(|stage| &stage.name).chain(script.constants.keys()).cloned().collect()
}

/// The relations and `$names` that it uses.
fn used(script: &Script) -> Names {
    script.stages.iter().flat_map(|stage| stage.relations.iter().chain(&stage.variables)).cloned().collect()
}

fn each(names: Names, fault: &str) -> Vec<String> {
    names.iter().map(|name| format!("{name} {fault}")).collect()
}

/// What is wrong with a whole script, given the tables and `$parameters` that its op supplies.
fn faults_of_script(script: &Script, supplied: &Names) -> Vec<String> {
    let (made, used, outside) = (made(script), used(script), supplied | &lake_names());
    let with_role = script.stages.iter().filter(|stage| stage.role.is_some());
    let with_role: Names = with_role.map(|stage| stage.name.clone()).collect();
    let ctes: Names = script.stages.iter().flat_map(|stage| stage.ctes.clone()).collect();
    let results = script.stages.iter().filter(|stage| stage.role == Some(Role::Rows)).count();
    let mut unresolved = &(&used - &made) - &outside;
    unresolved.remove(HAS_MIRROR);
    [
        each(unresolved, "is used, but neither made nor supplied"),
        each(&(&made - &used) - &with_role, "is made, but never used"),
        each(supplied - &used, "is supplied, but never used"),
        each(&(&made | &ctes) & &outside, "shadows a table or a parameter"),
        Vec::from_iter((results != 1).then(|| format!("there are {results} final queries"))),
    ]
    .concat()
}

/// What is wrong with a file's header. `private` is the stages of its script that no file gives.
fn faults_of_file(source: &Source, private: &Names) -> Vec<String> {
    let (header, script) = (Header::of(&source.text), Script::parse(&source.text).unwrap());
    let names = |names: Vec<&str>| -> Names { names.into_iter().map(str::to_owned).collect() };
    let (made, needs) = (made(&script), names(header.needs.clone()));
    let from_outside = &(&used(&script) - &made) - &lake_names();
    let undescribed = header.gives.iter().chain(&header.takes).filter(|entry| entry.1.is_empty());
    let takes = names(header.takes.iter().map(|entry| entry.0).collect());
    let filled: Names = source.arguments.iter().map(|argument| argument.0.clone()).collect();
    // A template may be given a table of the lake in place of a stage.
    let values: Names = source.arguments.iter().map(|argument| argument.1.clone()).collect();
    let needs = &needs - &(&values & &lake_names());
    let faults = [
        each(&from_outside - &needs, "is missing from `needs`"),
        each(&needs - &from_outside, "is in `needs`, but is not needed"),
        each(&from_outside & private, "is private to another file"),
        each(
            &names(header.gives.iter().map(|entry| entry.0).collect()) - &made,
            "is in `gives`, but is not made",
        ),
        each(names(undescribed.map(|entry| entry.0).collect()), "has no description"),
        each(&takes ^ &filled, "is not both in `takes` and in the include"),
    ];
    faults.concat().iter().map(|fault| format!("in {}, {fault}", source.path)).collect()
}

fn faults(path: &str, supplied: &Names, read: &dyn Fn(&str) -> Option<String>) -> (Vec<String>, Vec<Source>) {
    let expanded = prlake_sql::expand(path, read).unwrap();
    let script = match Script::parse(&expanded.text) {
        Ok(script) => script,
        Err(error) => return (vec![error.to_string()], expanded.sources),
    };
    let given = expanded.sources.iter().flat_map(|source| Header::of(&source.text).gives);
    let given: Names = given.map(|entry| entry.0.to_owned()).collect();
    let private = &script.stages.iter().map(|stage| stage.name.clone()).collect::<Names>() - &given;
    let mut faults = faults_of_script(&script, supplied);
    faults.extend(expanded.sources.iter().flat_map(|source| faults_of_file(source, &private)));
    (faults, expanded.sources)
}

#[test]
fn every_script_is_wired_as_its_files_declare() {
    let read = |path: &str| prlake_sql::file(path).map(str::to_owned);
    let (mut all, mut reached) = (Vec::new(), BTreeSet::new());
    for (scripts, supplied) in script_groups() {
        let (distinct, last) = (Names::from_iter(supplied.clone()), scripts[scripts.len() - 1]);
        all.extend((distinct.len() < supplied.len()).then(|| format!("{last}: a name is supplied twice")));
        let used_by = |path| {
            Script::parse(&prlake_sql::script(path, &read).unwrap()).as_ref().map(used).unwrap_or_default()
        };
        let used_by_any: Names = scripts.iter().flat_map(|&script| used_by(script)).collect();
        for script in scripts {
            // What only another script of the group uses is not spare.
            let mut supplied = &distinct - &(&used_by_any - &used_by(script));
            supplied.extend((script == ledger::VERDICTS).then(|| ledger::BATCH.into()));
            let (faults, sources) = faults(script, &supplied, &read);
            all.extend(faults.iter().map(|fault| format!("{script}: {fault}")));
            reached.extend(sources.into_iter().map(|source| source.path));
        }
    }
    for &(path, text) in prlake_sql::files() {
        let is_one_query = ["views/", "grants/", "dashboard/"].iter().any(|folder| path.starts_with(folder));
        if !is_one_query && !reached.contains(path) {
            all.push(format!("{path} is in no script"));
        } else if is_one_query && Header::of(text).gives.is_empty() {
            all.push(format!("{path} does not say what it gives"));
        }
    }
    assert!(all.is_empty(), "{}", all.join("\n"));
}

#[test]
fn each_kind_of_wrong_wiring_is_named() {
    let op = "-- needs: secret, spare\n-- gives: result (a row)\n-- gives: absent\n-- include: step (x = y)\n\
              SET unused = 1;\n\
              CREATE TEMP TABLE unread AS SELECT 1;\n\
              WITH commits AS (SELECT $unbound) SELECT * FROM commits, secret, nowhere;";
    let step = "CREATE TEMP TABLE secret AS SELECT 1;";
    let read = |path: &str| Some(if path == "op" { op } else { step }.to_owned());
    insta::assert_snapshot!(faults("op", &["$extra".to_owned()].into(), &read).0.join("\n"), @r"
    $unbound is used, but neither made nor supplied
    nowhere is used, but neither made nor supplied
    $unused is made, but never used
    unread is made, but never used
    $extra is supplied, but never used
    commits shadows a table or a parameter
    in op, $unbound is missing from `needs`
    in op, nowhere is missing from `needs`
    in op, spare is in `needs`, but is not needed
    in op, secret is private to another file
    in op, absent is in `gives`, but is not made
    in op, absent has no description
    in step, x is not both in `takes` and in the include
    ");
}

/// Runs `history` with this text in place of its script.
async fn run_as_history(script: &str) -> prlake::Result<prlake::Answer> {
    let home = tempfile::tempdir().unwrap();
    let engine = prlake::demo::build(&home.path().join("demo.git"), &home.path().join("lake")).await?;
    std::fs::create_dir(home.path().join("ops")).unwrap();
    std::fs::write(home.path().join("ops/history.sql"), script).unwrap();
    let engine = engine.with_sql_folder(Some(home.path().into()));
    ask(&engine, "history", json!({"path": "http"})).await
}

#[tokio::test]
async fn a_stage_has_the_role_that_it_declares_whatever_its_name() {
    let script = "-- gives: result (a row)\n\
                  CREATE TEMP TABLE refuse_all AS SELECT 'no' AS message, 'not_found' AS code;\n\
                  CREATE TEMP TABLE remark WITH (role = 'notes') AS SELECT 'A note.' AS note;\n\
                  SELECT * FROM refuse_all;";
    assert_eq!(run_as_history(script).await.unwrap().parts[0].notes, ["A note."]);
    let refusing = script.replace("refuse_all AS", "refuse_all WITH (role = 'refusal') AS");
    assert!(
        matches!(run_as_history(&refusing).await, Err(prlake::Error::NotFound(message)) if message == "no")
    );
    let bad_request = refusing.replace("not_found", "bad_request");
    assert!(
        matches!(run_as_history(&bad_request).await, Err(prlake::Error::Argument(message)) if message == "no")
    );
}

#[tokio::test]
async fn the_first_refusal_in_the_text_wins_even_if_it_ends_last() {
    let script = "-- gives: result (a row)\n\
                  CREATE TEMP TABLE changes AS SELECT merge_sha FROM pr_history;\n\
                  CREATE TEMP TABLE total AS SELECT count(*) AS changes FROM changes;\n\
                  CREATE TEMP TABLE slow WITH (role = 'refusal') AS\n\
                  SELECT 'first' AS message, 'not_found' AS code FROM total WHERE changes > 0;\n\
                  CREATE TEMP TABLE quick WITH (role = 'refusal') AS SELECT 'second' AS message, 'not_found' AS code;\n\
                  SELECT * FROM total;";
    let first_has_no_rows = script.replace("changes > 0", "changes < 0");
    for (script, expected) in [(script, "first"), (&first_has_no_rows, "second")] {
        assert_eq!(run_as_history(script).await.unwrap_err().to_string(), expected);
    }
}

#[tokio::test]
async fn a_script_that_declares_nothing_is_refused() {
    let script = "CREATE TEMP TABLE verdict AS SELECT 'fail' AS verdict;\nSELECT 1;";
    let error = run_as_history(script).await.unwrap_err().to_string();
    assert!(error.starts_with("ops/history.sql has no `-- gives:` line"), "{error}");
}

#[tokio::test]
async fn what_a_parameter_rules_out_is_not_planned_and_changes_no_row() {
    // `history` is given a path, and no pull request.
    let script = "-- gives: result (a row)\n\
        CREATE TEMP TABLE unplanned WITH (role = 'notes') AS SELECT note FROM nowhere WHERE $path IS NULL;\n\
        CREATE TEMP TABLE total WITH (role = 'notes') AS\n\
            SELECT concat(count(*), ' rows') AS note FROM branches WHERE cardinality($pr) > 0;\n\
        CREATE TEMP TABLE renamed AS SELECT 0 AS n WHERE $path IS NULL UNION ALL SELECT 1 AS other;\n\
        CREATE TEMP TABLE untyped AS SELECT NULL AS list UNION ALL SELECT [1] WHERE $path IS NULL;\n\
        CREATE TEMP TABLE once AS\n\
            SELECT n FROM nowhere WHERE $path IS NULL AND n > 0 UNION SELECT n FROM (VALUES (2), (2)) AS t (n);\n\
        SELECT * FROM (SELECT n FROM renamed UNION ALL SELECT n FROM once UNION ALL SELECT unnest(list) FROM untyped) ORDER BY n;";
    let answer = run_as_history(script).await.unwrap();
    assert_eq!(lines(&answer.rows().unwrap(), "n"), "1\n2");
    assert_eq!(answer.parts[0].notes, ["0 rows"]);
}
