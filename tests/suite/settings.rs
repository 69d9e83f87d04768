//! `prlake.toml`, variables and the dismissals file.

use crate::support::*;

fn with_two_fixes() -> Repo {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.wait_days(20);
    repo.squash_pr(8, "Fix indexing", [index_fix()]);
    repo
}

fn listed(outcome: Outcome) -> usize {
    outcome.ok().lines().count()
}

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let repo = with_two_fixes();
    repo.write("prlake.toml", "days = 5");
    let report = || {
        let mut command = repo.program();
        command.args(["backport-gaps", "--format=jsonl"]);
        command
    };
    assert_eq!(listed(Outcome::of(&mut report())), 1);
    assert_eq!(listed(Outcome::of(report().env("PRLAKE_DAYS", "30"))), 2);
    assert_eq!(listed(Outcome::of(report().env("PRLAKE_DAYS", "30").arg("--days=5"))), 1);
    assert_eq!(listed(Outcome::of(report().env("PRLAKE_POLICIES", "1.*=security"))), 0);
    assert_eq!(Outcome::of(report().env("PRLAKE_SECURITY_PATTERN", "indexing").arg("--check")).code, 1);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let repo = with_two_fixes();
    let text = "# Réglages\r\n\r\nDays = '5'\r\n[Policies]\r\n'1.x' = 'Active'\r\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = text.chars().map(|c| c as u8).collect();
    for bytes in [format!("\u{feff}{text}").into_bytes(), utf16, latin1] {
        repo.write("prlake.toml", bytes);
        assert_eq!(listed(repo.run(&["backport-gaps", "--format=jsonl"])), 1);
    }
}

#[test]
fn a_wrong_file_is_named_with_its_fault() {
    let repo = with_two_fixes();
    let (settings, dismissals) = ("prlake.toml", ".prlake/dismissals.toml");
    let cases = [
        (settings, "dayz = 5", "there is no setting \"dayz\"; did you mean days?"),
        (settings, "days = 'many'", "days takes a whole number, not \"many\""),
        (settings, "\ndays 5", "line 2 is not valid TOML"),
        (settings, "days =\u{a0}5", "line 1 is not valid TOML: it has a no-break space"),
        (settings, "chore_pattern = '('", "chore_pattern is not a regular expression (unclosed group)"),
        (settings, "[policies]\n'1.x' = 'dead'", "policies takes one of active, security, eol, not \"dead\""),
        (settings, "[policies]\n1.7 = 'eol'", "put a name with a dot in quotes"),
        (dismissals, "[[dismissal]]\npr = 7", "entry 1: a dismissal needs a reason"),
        (dismissals, "[[dismissal]]\nreason = 'No'", "entry 1: a dismissal names its fix"),
        (
            dismissals,
            "[[dismissal]]\npr = 7\nreason = 'No'\nbranch = '1.x'",
            "no key \"branch\"; did you mean branches?",
        ),
        (
            dismissals,
            "[[dismissal]]\npr = 7\nreason = 'No'\nbranches = [3.10]",
            "branches takes text; put the value in quotes",
        ),
    ];
    for (file, text, fault) in cases {
        repo.write(file, text);
        let error = repo.run(&["backport-gaps"]).error();
        assert!(error.contains(file) && error.contains(fault), "{error}");
        repo.write(file, "");
    }
}

#[test]
fn a_repository_s_own_settings_name_its_branches_but_never_the_lake() {
    let repo = Repo::with_releases(&["shipping"]);
    repo.commit("main", "Configure", [add("prlake.toml", "branches = ['ship*']\nlake = 'elsewhere'")]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.git(&["clone", "--bare", ".", "../bare.git"]);

    assert!(
        Outcome::of(prlake(repo.home()).args(["backport-gaps", "bare.git"]))
            .ok()
            .contains("Fix overflow  shipping")
    );
    assert!(!repo.home().join("elsewhere").exists());
}

#[test]
fn ingest_knows_every_secret_setting() {
    // A secret is the only kind of setting that is never written out.
    let written = serde_json::to_value(prlake::settings::Settings::default()).unwrap();
    let fields = prlake::settings::Settings::shape().fields;
    let secrets = fields.iter().map(|field| field.name.as_str()).filter(|name| written.get(name).is_none());
    assert_eq!(secrets.collect::<Vec<_>>(), prlake::datasets::ingest::SECRET_SETTINGS);
}
