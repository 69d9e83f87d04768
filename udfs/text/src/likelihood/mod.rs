//! Learns from a repository's past how likely each change is to be backported.
//!
//! Each **feature** of a change, such as a word or a folder, shifts its odds by how often the earlier changes with that
//! feature were backported. The shifts of one **kind** of feature add up to a score, in which a common feature counts less.
//! A logistic regression on the earlier changes blends those scores with that of the patterns.

mod blend;
mod counts;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::{Timestamp, record};
use blend::Blend;
use counts::{Counts, KindScore};

/// How many earlier changes the features are counted in. Habits change, so more does worse.
const COUNTED_CHANGES: usize = 2000;
/// How many earlier changes choose the blend.
const BLENDED_CHANGES: usize = 1500;
/// The blend is chosen again after this many changes. In a history of fewer than the second number, after each.
const BLEND_STEP: (i64, i64) = (50, 200);

record! {
    /// A change of the trunk.
    pub struct PastChange {
        /// Its place in the history, from 1.
        pub position: i64,
        /// When it was merged.
        pub merged_at: Timestamp,
        /// When a release branch first took it.
        pub backported_at: Option<Timestamp>,
        /// How much its text reads like a fix. About 1 if it does, and 0 if nothing says.
        pub pattern_score: f64,
        /// For each kind, its features between spaces.
        pub features: Vec<String>,
        /// Whether its likelihood is wanted.
        pub is_scored: bool,
    }
}

record! {
    /// How like a change is to those that were backported before it.
    pub struct Likelihood {
        /// The change's.
        pub position: i64,
        /// From 0 to 1.
        pub likelihood: f64,
        /// How many of the earlier changes were backported.
        pub backports: i64,
        /// Their share.
        pub usual: f64,
        /// What the features add to the log of its odds.
        pub learned: f64,
        /// The kind that moves it most in that direction, from 1.
        pub kind: Option<i64>,
        /// The feature of that kind that does.
        pub feature: Option<String>,
    }
}

/// A change, and what was known of it when.
struct Example<'a> {
    features: Vec<Vec<(u32, &'a str)>>,
    /// The pattern score, and then that of each kind, as they were when it was merged.
    scores: Vec<f64>,
    /// The indexes of the first changes at which it was counted, and known to be backported.
    counted_at: Option<usize>,
    backported_at: Option<usize>,
}

/// The likelihood of each change that `is_scored`. Only what was merged or backported before a change teaches it.
pub fn likelihoods(mut changes: Vec<PastChange>) -> Vec<Likelihood> {
    changes.sort_by_key(|change| change.position);
    let kinds = changes.iter().map(|change| change.features.len()).max().unwrap_or(0);
    let (mut counts, mut examples) = (Counts::default(), Vec::<Example<'_>>::new());
    let (mut coming, mut next_to_count) = (BinaryHeap::new(), 0);
    let (mut blend, mut found): (Option<(usize, Blend)>, _) = (None, Vec::new());
    for (at, change) in changes.iter().enumerate() {
        let oldest = at.saturating_sub(COUNTED_CHANGES);
        if let Some(old) = oldest.checked_sub(1).map(|index| &examples[index]) {
            counts.add(
                &old.features,
                -f64::from(old.counted_at.is_some()),
                -f64::from(old.backported_at.is_some()),
            );
        }
        while let Some(&Reverse((time, index))) =
            coming.peek().filter(|next: &&Reverse<(Timestamp, usize)>| next.0.0 < change.merged_at)
        {
            coming.pop();
            if index < oldest {
                continue;
            }
            // A change counts as passed over only once something was backported after it was merged.
            next_to_count = next_to_count.max(oldest);
            while next_to_count < at && (next_to_count <= index || changes[next_to_count].merged_at <= time) {
                counts.add(&examples[next_to_count].features, 1.0, 0.0);
                examples[next_to_count].counted_at = Some(at);
                next_to_count += 1;
            }
            counts.add(&examples[index].features, 0.0, 1.0);
            examples[index].backported_at = Some(at);
        }
        let features = counts.number(&change.features, kinds);
        let by_kind: Vec<KindScore<'_>> = features.iter().map(|features| counts.score(features)).collect();
        let scores: Vec<f64> =
            [change.pattern_score].into_iter().chain(by_kind.iter().map(|kind| kind.score)).collect();
        if change.is_scored {
            let since_blend = if change.position < BLEND_STEP.1 { 0 } else { change.position % BLEND_STEP.0 };
            let blended_at = at.saturating_sub(since_blend as usize);
            blend.take_if(|(index, _)| *index != blended_at);
            let (_, blend) =
                blend.get_or_insert_with(|| (blended_at, blend_at(&examples, blended_at, kinds)));
            found.push(explained(change.position, blend, &scores, &by_kind, &counts));
        }
        coming.extend(change.backported_at.map(|time| Reverse((time, at))));
        examples.push(Example { features, scores, counted_at: None, backported_at: None });
    }
    found
}

/// The blend that fits what was known at the change with this index.
fn blend_at(examples: &[Example<'_>], at: usize, kinds: usize) -> Blend {
    let was = |index: Option<usize>| index.is_some_and(|index| index <= at);
    let known =
        examples[at.saturating_sub(BLENDED_CHANGES)..at].iter().filter(|example| was(example.counted_at));
    Blend::fit(
        &known.map(|example| (&example.scores[..], was(example.backported_at))).collect::<Vec<_>>(),
        kinds,
    )
}

fn explained(
    position: i64,
    blend: &Blend,
    scores: &[f64],
    by_kind: &[KindScore<'_>],
    counts: &Counts<'_>,
) -> Likelihood {
    let shifts: Vec<f64> = blend.shifts(scores).skip(1).collect();
    let learned: f64 = shifts.iter().sum();
    let strongest =
        (0..shifts.len()).max_by(|&a, &b| (shifts[a] * learned).total_cmp(&(shifts[b] * learned)));
    let strongest = strongest.filter(|_| learned != 0.0);
    let feature = strongest.and_then(|kind| by_kind[kind].strongest);
    Likelihood {
        position,
        likelihood: blend.probability(scores),
        backports: counts.backports() as i64,
        usual: counts.usual_share(),
        learned,
        kind: strongest.map(|kind| kind as i64 + 1),
        feature: feature.map(str::to_owned),
    }
}
