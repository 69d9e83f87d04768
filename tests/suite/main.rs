//! The integration tests. They are one program, because each program links all of DataFusion.

mod advisories;
mod affected_releases;
mod backport_bundles;
mod backport_causes;
mod backport_code;
mod backport_contradictions;
mod backport_false_gaps;
mod backport_gate;
mod backport_lookalikes;
mod backport_plan;
mod backport_plan_property;
mod backport_records;
mod backport_report;
mod bad_input;
mod bisect;
mod blame_range;
mod clones;
mod code_index;
mod context_pack;
mod conventions;
mod damage;
mod decisions;
mod docs;
mod duplicate_check;
mod faults;
mod first_build;
mod forks;
mod formats;
mod gate_property;
mod github;
mod history;
mod imports;
mod ingest;
mod lake;
mod ledger;
mod ledger_property;
mod likelihood;
mod manual;
mod output;
mod people;
mod pr_check;
mod properties;
mod release_lines;
mod release_notes;
mod repair;
mod review_brief;
mod review_tests;
mod scripts;
mod search;
mod serve;
mod serving;
mod settings;
mod spill;
mod sql;
mod sqllogictest;
mod support;
mod symbol_history;
mod text;
mod trackers;
mod values;
mod worker;

#[test]
fn no_test_file_is_forgotten() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/suite")).unwrap() {
        let name = entry.unwrap().path().file_stem().unwrap().to_string_lossy().into_owned();
        assert!(
            ["main", "snapshots"].contains(&name.as_str())
                || include_str!("main.rs").contains(&format!("mod {name};")),
            "{name}"
        );
    }
}
