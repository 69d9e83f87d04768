//! Counts how often the changes with each feature were backported.

use foldhash::HashMap;

use crate::rarity;

/// Each feature is taken to have this many more changes, backported at the usual rate. A rare one then says little.
const ASSUMED_CHANGES: f64 = 15.0;
/// The usual rate starts as this many backports of the second number of changes.
const ASSUMED_RATE: (f64, f64) = (1.0, 5.0);
/// A feature has its full weight from this rarity on, which is that of one change in three.
const FULL_RARITY: f64 = 1.1;

#[derive(Clone, Copy, Default)]
struct Count {
    changes: f64,
    backports: f64,
}

#[derive(Default)]
pub(super) struct Counts<'a> {
    numbers: HashMap<(usize, &'a str), u32>,
    by_feature: Vec<Count>,
    total: Count,
}

/// What the features of one kind say of a change.
pub(super) struct KindScore<'a> {
    pub score: f64,
    /// The feature that adds most to it.
    pub strongest: Option<&'a str>,
}

fn log_odds(share: f64) -> f64 {
    (share / (1.0 - share)).ln()
}

impl<'a> Counts<'a> {
    /// The distinct features of each kind, with their numbers.
    pub fn number(&mut self, texts: &'a [String], kinds: usize) -> Vec<Vec<(u32, &'a str)>> {
        let of_kind = |kind: usize| {
            let mut features: Vec<&str> =
                texts.get(kind).into_iter().flat_map(|text| text.split_whitespace()).collect();
            features.sort_unstable();
            features.dedup();
            let numbered = features.into_iter().map(|feature| {
                let next = self.numbers.len() as u32;
                (*self.numbers.entry((kind, feature)).or_insert(next), feature)
            });
            numbered.collect()
        };
        let numbered = (0..kinds).map(of_kind).collect();
        self.by_feature.resize(self.numbers.len(), Count::default());
        numbered
    }

    /// Counts a change or its backport. A negative number takes it out again.
    pub fn add(&mut self, features: &[Vec<(u32, &str)>], changes: f64, backports: f64) {
        let add = |count: &mut Count| {
            *count = Count { changes: count.changes + changes, backports: count.backports + backports }
        };
        add(&mut self.total);
        features.iter().flatten().for_each(|&(number, _)| add(&mut self.by_feature[number as usize]));
    }

    pub fn backports(&self) -> f64 {
        self.total.backports
    }

    pub fn usual_share(&self) -> f64 {
        (self.total.backports + ASSUMED_RATE.0) / (self.total.changes + ASSUMED_RATE.1)
    }

    /// Features say much the same as each other, so their sum is divided by the root of their number.
    pub fn score(&self, features: &[(u32, &'a str)]) -> KindScore<'a> {
        let (usual, usual_odds) = (self.usual_share(), log_odds(self.usual_share()));
        let shift = |&(number, feature): &(u32, &'a str)| {
            let count = Some(self.by_feature[number as usize]).filter(|count| count.changes > 0.0)?;
            let share = (count.backports + ASSUMED_CHANGES * usual) / (count.changes + ASSUMED_CHANGES);
            let weight = (rarity(count.changes, self.total.changes) / FULL_RARITY).min(1.0);
            Some((weight * (log_odds(share) - usual_odds), feature))
        };
        let shifts: Vec<(f64, &str)> = features.iter().filter_map(shift).collect();
        let score = shifts.iter().map(|shift| shift.0).sum::<f64>() / (features.len().max(1) as f64).sqrt();
        let strongest = shifts.iter().max_by(|a, b| (a.0 * score).total_cmp(&(b.0 * score)));
        KindScore { score, strongest: strongest.map(|shift| shift.1) }
    }
}
