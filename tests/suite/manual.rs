//! `--help`, the manual pages and the shells' completions.

use std::process::Command;

use crate::support::*;

#[test]
fn every_command_has_an_example_and_a_manual_page() {
    let home = tempfile::tempdir().unwrap();
    let run = |words: &[String]| Outcome::of(prlake(home.path()).args(words)).ok();
    run(&["man".into(), "pages".into()]);
    let (mut pending, mut count) = (vec![Vec::<String>::new()], 0);
    while let Some(words) = pending.pop() {
        let help = run(&[&words[..], &["--help".into()]].concat());
        let page = [&["prlake".into()], &words[..]].concat().join("-") + ".1";
        assert!(home.path().join("pages").join(&page).exists(), "{page}");
        // The first page lists its commands under several headings, all before the options.
        let listing = if words.is_empty() { "\nBackports:\n" } else { "\nCommands:\n" };
        let Some((_, commands)) = help.split_once(listing) else {
            assert!(help.contains(&format!("Example:\n  prlake {}", words.join(" "))), "{words:?}");
            count += 1;
            continue;
        };
        let commands = commands.split_once("\nOptions:\n").unwrap().0;
        let names = commands.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        let names = names.filter(|name| !["", "help"].contains(name));
        pending.extend(names.map(|name| [&words[..], &[name.into()]].concat()));
    }
    assert!(count > prlake::ops::all().len());
    assert!(run(&["man".into()]).contains(".TH prlake 1"));
}

#[test]
fn help_lists_every_command_in_a_group() {
    let home = tempfile::tempdir().unwrap();
    let help = Outcome::of(prlake(home.path()).arg("--help")).ok();
    let listing = help.split_once("\nOptions:\n").unwrap().0;
    let groups = listing.split("\n\n").skip(2).map(|group| {
        let (heading, commands) = group.split_once('\n').unwrap();
        let names = commands.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        names.filter(|name| !name.is_empty()).fold(heading.to_owned(), |line, name| line + " " + name)
    });
    insta::assert_snapshot!(groups.collect::<Vec<_>>().join("\n"), @r"
    Backports: backport-gaps backport-gap backport-plan release-notes first-build branches dismiss report
    Security: affected-releases advisory
    Code and its history: search history symbol-history blame-range context-pack bisect-candidates
    Reviews and duplicates: review-brief conventions pr-check duplicate-check decision
    SQL: sql tables explain
    Filling the lake: ingest backfill-prs tracker embed worker
    Maintaining the lake: status verify repair forget
    Serving: serve mcp token cluster
    Other: demo completions man
    ");
}

#[test]
fn bash_completes_an_op_and_its_flags() {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(
        home.path().join("script"),
        Outcome::of(prlake(home.path()).args(["completions", "bash"])).ok(),
    )
    .unwrap();
    let complete = |words: &str| {
        let ask = format!(
            "source ./script; COMP_WORDS=(prlake {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _prlake prlake ${{COMP_WORDS[COMP_CWORD]}} ${{COMP_WORDS[COMP_CWORD - 1]}}; echo ${{COMPREPLY[*]}}"
        );
        Outcome::of(Command::new("bash").args(["-c", &ask]).current_dir(home.path())).ok()
    };
    assert_eq!(complete("backport-g"), "backport-gaps backport-gap\n");
    assert_eq!(complete("backport-gaps --sc"), "--scope\n");
}
