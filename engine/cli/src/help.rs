//! Groups the commands in `prlake --help`. clap can only list them under one heading.

use clap::Command;
use clap::builder::StyledStr;

const GROUPS: [(&str, &[&str]); 8] = [
    (
        "Backports",
        &[
            "backport-gaps",
            "backport-gap",
            "backport-plan",
            "release-notes",
            "first-build",
            "branches",
            "dismiss",
            "report",
        ],
    ),
    ("Security", &["affected-releases", "advisory"]),
    (
        "Code and its history",
        &["search", "history", "symbol-history", "blame-range", "context-pack", "bisect-candidates"],
    ),
    ("Reviews and duplicates", &["review-brief", "conventions", "pr-check", "duplicate-check", "decision"]),
    ("SQL", &["sql", "tables", "explain"]),
    ("Filling the lake", &["ingest", "backfill-prs", "tracker", "embed", "worker"]),
    ("Maintaining the lake", &["status", "verify", "repair", "forget"]),
    ("Serving", &["serve", "mcp", "token", "cluster"]),
];

/// A command that is in no group is listed last, so none can be lost.
pub fn with_groups(command: Command) -> Command {
    let all = || command.get_subcommands().map(Command::get_name);
    let others: Vec<&str> = all().filter(|name| GROUPS.iter().all(|group| !group.1.contains(name))).collect();
    let mut listing = StyledStr::new();
    for (heading, names) in GROUPS.into_iter().chain([("Other", &others[..])]) {
        let members = names.iter().filter_map(|name| command.find_subcommand(name));
        let members = members.enumerate().map(|(at, member)| member.clone().display_order(at));
        let mut group = Command::new("group")
            .disable_help_subcommand(true)
            .help_template("{subcommands}")
            .subcommands(members);
        let style = command.get_styles().get_header();
        listing.push_str(&format!("{style}{heading}:{style:#}\n{}\n", group.render_help().ansi()));
    }
    let style = *command.get_styles().get_header();
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{}{style}Options:{style:#}\n{{options}}{{after-help}}",
        listing.ansi()
    );
    command.help_template(template)
}
