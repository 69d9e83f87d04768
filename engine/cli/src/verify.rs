use datafusion::arrow::array::RecordBatch;
use prlake_answer::{Answer, Document, Style, column};
use prlake_core::RepairOptions;
use prlake_datasets::lake::Verified;
use prlake_error::Result;
use prlake_settings::schema::word;

use crate::common::{Common, is_closed_pipe};
use crate::progress::Bar;
use crate::stderr;

/// Check every file of the lake against its snapshot, and name the damage
///
/// It reads each file whole, takes no lock and changes nothing. The exit code is 1 if any is damaged.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  prlake verify --lake s3://bucket/lake --repo redis/redis")]
pub struct Verify;

/// Repair what `verify` finds, from the clones, the trackers' files and the snapshot's copy
///
/// Decisions, tracker imports and stored reports are never dropped. The exit code is 1 if damage is left.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  prlake repair --repo redis/redis")]
pub struct Repair {
    /// Give up the damaged files that nothing can make again, so that the rest of their tables can be read
    #[arg(long)]
    accept_loss: bool,
}

impl Verify {
    pub async fn run(self, common: &Common) -> Result<u8> {
        let verified = common.open(None)?.engine.verify(common.repos()).await?;
        show(common, &verified, " `prlake repair` mends what it can.")
    }
}

impl Repair {
    pub async fn run(self, common: &Common) -> Result<u8> {
        let mut options = RepairOptions::default();
        options.accept_loss = self.accept_loss;
        let repaired = common.open(None)?.engine.repair(common.repos(), options, Bar::new).await?;
        repaired.notes.iter().for_each(|note| stderr::line(note));
        show(common, &repaired.left, "")
    }
}

fn show(common: &Common, verified: &Verified, advice: &str) -> Result<u8> {
    let Verified { snapshot, files, bytes, damage, unfinished, unread, lagging, .. } = verified;
    let found =
        if damage.is_empty() { "No damage.".into() } else { format!("Damaged: {}.{advice}", damage.len()) };
    let mut notes = vec![match snapshot {
        Some(number) => {
            format!("Checked {files} files of snapshot {number}, {:.1} MB. {found}", *bytes as f64 / 1e6)
        }
        None => format!("The snapshot cannot be read, so no other file was checked.{advice}"),
    }];
    notes.extend(unfinished.iter().map(|repo| {
        format!("A writer of {repo} is at work or was cut. Readers that go by folders see its files until an ingest or repair ends.")
    }));
    notes.extend(unread.iter().map(|repo| {
        format!("The history of {repo} is in doubt until `prlake ingest` has read its clone again.")
    }));
    notes.extend((!lagging.is_empty()).then(|| {
        format!("A writer is at work or was cut. Until an ingest or repair ends, the Delta logs of these tables lag: {}.", lagging.join(", "))
    }));
    let printed = if common.is_for_people() {
        let mut document = Document::default();
        let lines = damage.iter().map(|file| vec![file.path.clone(), file.detail.clone()]);
        document.sparse_table(&[("File", Style::Code), ("Damage", Style::Wrapped)], lines.collect());
        document.lines(notes);
        common.print_document(&document)
    } else {
        notes.iter().for_each(|note| stderr::line(note));
        let items = RecordBatch::try_from_iter([
            ("repo", column(damage.iter().map(|file| file.repo.clone()))),
            ("table", column(damage.iter().map(|file| file.table.clone()))),
            ("path", column(damage.iter().map(|file| file.path.clone()))),
            ("harm", column(damage.iter().map(|file| word(file.harm)))),
            ("detail", column(damage.iter().map(|file| file.detail.clone()))),
        ])?;
        common.print(&Answer::of_rows(items, Vec::new(), snapshot.unwrap_or_default()))
    };
    match printed {
        Err(error) if !is_closed_pipe(&error) => Err(error),
        _ => Ok(u8::from(!verified.is_sound())),
    }
}
