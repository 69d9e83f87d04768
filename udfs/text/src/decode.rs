//! The one place where bytes become text.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Reads UTF-8, and each byte that is not UTF-8 as Windows-1252. So a stray byte affects only itself, and a line reads the
/// same in every version of its file.
pub fn text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.push_str(&WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
    }
    text
}

/// Reads bytes in the encoding that they are said to have, as a commit's header may.
pub fn labelled(bytes: &[u8], label: Option<&[u8]>) -> String {
    match label.and_then(Encoding::for_label).filter(|&encoding| encoding != UTF_8) {
        Some(encoding) => encoding.decode(bytes).0.into_owned(),
        None => text(bytes),
    }
}

/// Reads a file that a person saved: as its byte order mark says, as UTF-16, or else like [`text`].
pub fn file(bytes: &[u8]) -> String {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=255, 0, ..] => (UTF_16LE, 0),
        [0, 1..=255, ..] => (UTF_16BE, 0),
        _ if is_mostly_not_utf8(bytes) => (WINDOWS_1252, 0),
        _ => (UTF_8, 0),
    });
    labelled(&bytes[mark..], Some(encoding.name().as_bytes()))
}

/// Two letters of Windows-1252 may by chance be one of UTF-8, as `ß“` are.
fn is_mostly_not_utf8(bytes: &[u8]) -> bool {
    let letters =
        |text: &str| if text.is_ascii() { 0 } else { text.chars().filter(|c| !c.is_ascii()).count() };
    let counts = bytes.utf8_chunks().map(|chunk| (letters(chunk.valid()), chunk.invalid().len()));
    let (valid, invalid) = counts.fold((0, 0), |sum, more| (sum.0 + more.0, sum.1 + more.1));
    invalid > valid
}
