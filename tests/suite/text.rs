//! How bytes become text.

use prlake::settings::read_text;

use crate::support::*;

#[test]
fn a_stray_byte_affects_only_itself_and_other_encodings_still_read() {
    let utf16: Vec<u8> = "Café".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(&[u8], &str); 5] = [
        (b"Caf\xc3\xa9, Gr\xc3\xb6\xc3\x9fe, \xa3", "Café, Größe, £"),
        (b"\xef\xbb\xbfCaf\xc3\xa9 \x80", "Café €"),
        (b"Caf\xe9 \x84gro\xdf\x93", "Café „groß“"),
        (&utf16, "Café"),
        (b"one\rtwo\r\nthree", "one\ntwo\nthree"),
    ];
    for (bytes, expected) in cases {
        assert_eq!(read_text(bytes).unwrap(), expected);
    }
}

#[test]
fn a_lone_carriage_return_inside_a_line_of_a_diff_does_not_end_it() {
    let repo = Repo::with_releases(&[]);
    repo.commit("main", "Add", [add("src/a.c", "one\rtwo\nthree\n")]);
    repo.commit("main", "Edit", [edit("src/a.c", "three", "four")]);
    std::fs::write(repo.home().join("draft.diff"), repo.git(&["show", "--format="]) + "\n").unwrap();
    let brief = repo.run(&["review-brief", "--diff-file", "../draft.diff", "--format=json"]).ok();
    assert!(brief.contains("src/a.c") && !brief.contains("diff_malformed"), "{brief}");
}

#[tokio::test]
async fn a_custom_field_yields_to_the_tracker_s_own() {
    let repo = Repo::with_releases(&[]);
    repo.link_tracker("Issue key,Custom field (Title),Summary,Created\nAPP-1,Dr,Overflow,31/Okt/25 15:45\n");
    assert_eq!(
        repo.sql("SELECT title, CAST(created_at AS DATE) AS day FROM tracker_items").await,
        "Overflow 2025-10-31"
    );
}

#[test]
fn unescaped_markdown_is_the_text_again_and_code_spans_are_left_alone() {
    use prlake::udfs::markdown::{code_span, escape, unescape};
    for text in samples("([a-z _*<>&@|~$\\\\\\[\\]é]|&lt;|<br>){0,20}", 300) {
        let span = code_span(&format!("`{text}"));
        assert_eq!(
            unescape(&format!("{} {span} {}", escape(&text), escape("`"))),
            format!("{text} {span} \\`")
        );
    }
}
