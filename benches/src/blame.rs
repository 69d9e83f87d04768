//! Compares `blame-range` with `git blame -w -M`, line by line.

use std::collections::HashMap;
use std::io::Result;

use crate::bench::Bench;
use crate::measure::output;

impl Bench {
    pub fn blame(&self, count: usize) -> Result<()> {
        self.ingest(0)?;
        let tip = self.column("SELECT tip_sha FROM branches WHERE is_trunk")?.remove(0);
        // The digits of a blob's id choose the files and their lines, so a clone always gives one sample.
        let ranges = self.column(&format!(
            "SELECT concat_ws(' ', first, least(first + 5 + size % 115, line_count), path) FROM (
                SELECT path, blob_id, line_count, tokens AS size, 1 + tokens % (line_count - 30) AS first
                FROM file_stats JOIN branches USING (branch) WHERE is_trunk AND language IS NOT NULL AND line_count > 60
            ) ORDER BY blob_id LIMIT {count}"
        ))?;
        let (mut same, mut all) = (0, 0);
        for range in &ranges {
            let [first, last, path] = range.splitn(3, ' ').collect::<Vec<_>>()[..] else { continue };
            let query = format!(
                "SELECT concat(line, ' ', sha) FROM (SELECT sha, unnest(lines) AS line
                 FROM blame_range(path => '{}', lines => '{first}-{last}', stage => 'last_touched'))",
                path.replace('\'', "''")
            );
            let rows = self.column(&query)?;
            let ours: HashMap<&str, &str> = rows.iter().filter_map(|row| row.split_once(' ')).collect();
            let git = output(&mut self.git(&[
                "blame",
                "-w",
                "-M",
                "--porcelain",
                &format!("-L{first},{last}"),
                &tip,
                "--",
                path,
            ]))?;
            for line in git.lines().filter(|line| line.find(' ') == Some(40) && !line.starts_with('\t')) {
                all += 1;
                same += usize::from(
                    line.split(' ').nth(2).and_then(|number| ours.get(number)) == Some(&&line[..40]),
                );
            }
        }
        println!("blame: {same} of {all} lines in {} ranges have git's commit", ranges.len());
        Ok(())
    }
}
