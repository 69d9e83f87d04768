//! Splits a unified diff into its files and hunks.

use crate::record;

record! {
    /// A hunk of a diff, or a file of it that has none.
    pub struct DiffHunk {
        /// The file's path.
        pub path: String,
        /// `added`, `modified`, `deleted` or `renamed`.
        pub status: String,
        /// The hunk, with its header.
        pub hunk: Option<String>,
        /// Whether it has more or fewer lines than its header says.
        pub is_malformed: bool,
    }
}

/// The first line and the length of each side, as a hunk's header gives them.
#[derive(Debug, Clone, Copy)]
pub(super) struct Header {
    pub old: (i64, i64),
    pub new: (i64, i64),
}

impl Header {
    pub fn parse(line: &str) -> Option<Self> {
        let (old, new) = line.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
        let side = |text: &str| {
            let (start, length) = text.split_once(',').unwrap_or((text, "1"));
            Some((start.parse::<u32>().ok()?.into(), length.parse::<u32>().ok()?.into()))
        };
        Some(Self { old: side(old)?, new: side(new)? })
    }
}

/// A path as `---`, `+++` and `rename to` spell it: perhaps quoted, and followed by a time.
fn path(written: &str, prefix: &str) -> String {
    let written = written.split('\t').next().unwrap_or_default().trim_end();
    let plain = match written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(quoted) => unquote(quoted.as_bytes()),
        None => written.to_owned(),
    };
    plain.strip_prefix(prefix).unwrap_or(&plain).to_owned()
}

fn unquote(mut rest: &[u8]) -> String {
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match *rest {
            [] => return crate::decode::text(&bytes),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4)
            }
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// Reads the output of `git diff`, `git format-patch` or `diff -u`.
pub fn read_diff(diff: &str) -> Vec<DiffHunk> {
    let lines: Vec<&str> = diff.lines().collect();
    let opens_file = |at: usize| {
        lines[at].starts_with("--- ") && lines.get(at + 1).is_some_and(|next| next.starts_with("+++ "))
    };
    let (mut rows, mut at) = (Vec::<DiffHunk>::new(), 0);
    let mut is_in_git_header = false;
    while let Some(&line) = lines.get(at) {
        let modified = |path| DiffHunk { path, status: "modified".into(), ..DiffHunk::default() };
        if let Some(paths) = line.strip_prefix("diff --git ") {
            let second =
                paths.rfind(" b/").or(paths.rfind(" \"b/")).or(paths.rfind(' ')).map_or(0, |at| at + 1);
            rows.push(modified(path(&paths[second..], "b/")));
            is_in_git_header = true;
        } else if opens_file(at) {
            let (old, new) = (path(&line[4..], "a/"), path(&lines[at + 1][4..], "b/"));
            let file = rows.pop_if(|_| is_in_git_header).unwrap_or_else(|| modified(String::new()));
            rows.push(match (old.as_str(), new.as_str()) {
                (_, "/dev/null") => DiffHunk { path: old, status: "deleted".into(), ..file },
                ("/dev/null", _) => DiffHunk { path: new, status: "added".into(), ..file },
                _ => DiffHunk { path: new, ..file },
            });
            is_in_git_header = false;
            at += 1;
        } else if line.starts_with("@@")
            && let Some(file) = rows.last()
        {
            let (length, is_malformed) = hunk_length(&lines[at..], |below| opens_file(at + below));
            let hunk = Some(lines[at..at + length].join("\n") + "\n");
            let row = DiffHunk { path: file.path.clone(), status: file.status.clone(), hunk, is_malformed };
            rows.pop_if(|file| file.hunk.is_none());
            rows.push(row);
            at += length - 1;
        } else if let Some(file) = rows.last_mut().filter(|_| is_in_git_header) {
            let statuses = [("new file", "added"), ("deleted file", "deleted"), ("rename to", "renamed")];
            if let Some((_, status)) = statuses.iter().find(|(start, _)| line.starts_with(start)) {
                file.status = (*status).into();
            }
        }
        at += 1;
    }
    rows
}

/// How many of `lines` are the hunk that they open, and whether its header counts them wrongly.
/// Lines past the count are kept, so that no added line goes unread.
fn hunk_length(lines: &[&str], opens_file: impl Fn(usize) -> bool) -> (usize, bool) {
    let header = Header::parse(lines[0]);
    let (mut old, mut new) = header.map_or((0, 0), |header| (header.old.1, header.new.1));
    let mut length = 1;
    while let Some(&line) = lines.get(length) {
        let is_counted = old <= 0 && new <= 0;
        // A mailed patch ends with its signature.
        let is_end = is_counted && (["", "--", "-- "].contains(&line) || opens_file(length));
        match line.bytes().next() {
            _ if is_end => break,
            Some(b'+') => new -= 1,
            Some(b'-') => old -= 1,
            Some(b' ') | None => (old, new) = (old - 1, new - 1),
            Some(b'\\') => {}
            _ => break,
        }
        length += 1;
    }
    let is_added_line = |line: &&str| line.starts_with('+') && !line.starts_with("+++ ");
    let has_stray_lines = lines[length..]
        .iter()
        .take_while(|line| {
            !line.starts_with("@@") && !line.starts_with("diff ") && !line.starts_with("From ")
        })
        .any(is_added_line);
    (length, header.is_none() || (old, new) != (0, 0) || has_stray_lines)
}
