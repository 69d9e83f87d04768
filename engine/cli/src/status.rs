use chrono::{DateTime, Utc};
use prlake_answer::{Document, Row, Style, text};
use prlake_error::Result;

use crate::common::Common;

/// Show when each source was last read, and its last error
#[derive(clap::Args)]
#[command(after_help = "Example:\n  prlake status --format json")]
pub struct Status;

fn age(row: &Row) -> String {
    let Ok(time) = DateTime::parse_from_rfc3339(text(row, "read_at")) else { return "never".into() };
    match (Utc::now() - time.to_utc()).num_minutes() {
        minutes @ 0..120 if row["source"] != "report" => format!("{minutes} min ago"),
        minutes @ 0..2880 if row["source"] != "report" => format!("{} h ago", minutes / 60),
        0..1440 => "today".into(),
        minutes => format!("{} d ago", minutes / 1440),
    }
}

impl Status {
    pub async fn run(self, common: &Common) -> Result<()> {
        let answer = common.open(None)?.engine.status(common.repos()).await?;
        if !common.is_for_people() {
            return common.print(&answer);
        }
        let lines = answer.rows()?.into_iter().map(|row| {
            let records = row["records"].as_i64().map(|count| count.to_string()).unwrap_or_default();
            let owned_text = |column| text(&row, column).to_owned();
            vec![
                owned_text("repo"),
                owned_text("source"),
                age(&row),
                records,
                owned_text("detail"),
                owned_text("last_error"),
            ]
        });
        let columns = [
            ("Repository", Style::Wrapped),
            ("Source", Style::Plain),
            ("Read", Style::Plain),
            ("Records", Style::Number),
            ("Detail", Style::Wrapped),
            ("Last error", Style::Wrapped),
        ];
        let mut document = Document::default();
        document.sparse_table(&columns, lines.collect());
        common.print_document(&document)
    }
}
