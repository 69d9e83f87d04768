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
        let Some((_, commands)) = help.split_once("\nCommands:\n") else {
            assert!(help.contains(&format!("Example:\n  prlake {}", words.join(" "))), "{words:?}");
            count += 1;
            continue;
        };
        let names = commands.lines().map_while(|line| line.strip_prefix("  ")?.split(' ').next());
        let names = names.filter(|name| !["", "help"].contains(name));
        pending.extend(names.map(|name| [&words[..], &[name.into()]].concat()));
    }
    assert!(count > prlake::ops::all().len());
    assert!(run(&["man".into()]).contains(".TH prlake 1"));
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
