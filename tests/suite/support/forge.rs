//! Puts a forge's rows into a lake, for tests that are not about how they get there.

use prlake::datasets::lake::{Partition, Writer};
use prlake::datasets::tables::{ForgeItem, Review, Row};

use super::Repo;

pub fn issue(number: i64, title: &str) -> ForgeItem {
    ForgeItem {
        number,
        kind: "issue".into(),
        state: "closed".into(),
        title: title.into(),
        ..ForgeItem::default()
    }
}

/// A comment of Bob's on `src/sum.rs`.
pub fn review(pr_number: i64, line: i64, body: &str) -> Review {
    let (path, author, url) = ("src/sum.rs".into(), Some("bob".into()), format!("{pr_number}/{line}/{body}"));
    Review { pr_number, path, line: Some(line), author, body: body.into(), url, ..Review::default() }
}

impl Repo {
    /// Links a tracker with these records.
    pub fn link_tracker(&self, csv: &str) {
        std::fs::write(self.home().join("tracker.csv"), csv).unwrap();
        self.run(&["ingest"]).ok();
        self.run(&["tracker", "link", "../tracker.csv"]).ok();
    }

    pub async fn put<R: Row + 'static>(&self, rows: Vec<R>) {
        self.ingest().await;
        let (lake, runtime) = (self.engine().lake().clone(), tokio::runtime::Handle::current());
        let write = move || {
            let mut writer = Writer::begin(&lake, "tool", runtime, &|_| ())?;
            writer.append(R::TABLE, &Partition::default(), &[R::batch(&rows)?])?;
            writer.commit()
        };
        tokio::task::spawn_blocking(write).await.unwrap().unwrap();
    }
}
