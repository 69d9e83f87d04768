//! Reads a blob as text, or says why it is not text.

use std::fmt::Write;

use gix::ObjectId;
use prlake_lake::Result;
use prlake_text::decode;

use crate::error::Doing;

/// Larger files are data, not code that anyone reviews.
pub(crate) const LARGEST_TEXT_BYTES: usize = 2 << 20;
/// How far git looks for a zero byte.
const BINARY_PROBE_BYTES: usize = 8000;

#[derive(Debug)]
pub(crate) enum Content {
    Text { text: String, size: usize },
    Binary { size: usize },
    TooLarge { size: usize },
    Absent,
}

impl Content {
    pub fn read(repo: &gix::Repository, id: ObjectId) -> Result<Self> {
        let Some(header) = repo.try_find_header(id).doing(format_args!("read blob {id}"))? else {
            return Ok(Self::Absent);
        };
        let size = header.size() as usize;
        if size > LARGEST_TEXT_BYTES {
            return Ok(Self::TooLarge { size });
        }
        let bytes = repo.find_object(id).doing(format_args!("read blob {id}"))?.detach().data;
        if bytes[..size.min(BINARY_PROBE_BYTES).min(bytes.len())].contains(&0) {
            return Ok(Self::Binary { size });
        }
        Ok(Self::Text {
            text: String::from_utf8(bytes).unwrap_or_else(|mixed| decode::text(mixed.as_bytes())),
            size,
        })
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text { text, .. } => Some(text),
            _ => None,
        }
    }

    pub fn size(&self) -> Option<usize> {
        match *self {
            Self::Text { size, .. } | Self::Binary { size } | Self::TooLarge { size } => Some(size),
            Self::Absent => None,
        }
    }

    /// The value of the `content` columns.
    pub fn label(&self) -> &'static str {
        match self {
            Self::Text { .. } => "text",
            Self::Binary { .. } => "binary",
            Self::TooLarge { .. } => "too_large",
            Self::Absent => "absent",
        }
    }
}

/// A path or ref name as text. Bytes that are not UTF-8 are escaped, so that names stay distinct.
pub(crate) fn path_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            write!(text, "\\x{byte:02x}").ok();
        }
    }
    text
}

/// The text of a file at the root of a commit's tree.
pub(super) fn root_file(repo: &gix::Repository, commit: ObjectId, name: &str) -> Option<String> {
    let entry = repo.find_commit(commit).ok()?.tree().ok()?.lookup_entry([name]).ok()??;
    Some(decode::file(&entry.object().ok()?.data))
}
