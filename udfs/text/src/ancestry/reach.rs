//! A set of ordinals, kept as sorted inclusive intervals.

/// The ordinals of a commit and all of its ancestors.
///
/// When commits are numbered depth first with first parents first, most have one or two intervals.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reach(Vec<[i64; 2]>);

impl Reach {
    /// The reach of a commit with these parents. One that has no ordinal only passes theirs on.
    pub fn of_commit<'a>(ordinal: Option<i64>, parents: impl IntoIterator<Item = &'a Reach>) -> Self {
        let mut intervals: Vec<[i64; 2]> =
            parents.into_iter().flat_map(|parent| parent.0.iter().copied()).collect();
        intervals.extend(ordinal.map(|own| [own, own]));
        intervals.sort_unstable();
        intervals.dedup_by(|next, kept| {
            let touches = next[0] <= kept[1] + 1;
            if touches {
                kept[1] = kept[1].max(next[1]);
            }
            touches
        });
        intervals.shrink_to_fit();
        Self(intervals)
    }

    /// Whether the commit numbered `ordinal` is reached.
    pub fn contains(&self, ordinal: i64) -> bool {
        Self::bounds_contain(self.bounds(), ordinal)
    }

    /// The first and last ordinal of each interval, in order: the form that the lake stores.
    pub fn bounds(&self) -> &[i64] {
        self.0.as_flattened()
    }

    /// [`Reach::contains`] on the stored form.
    pub fn bounds_contain(bounds: &[i64], ordinal: i64) -> bool {
        let below = bounds.partition_point(|&bound| bound < ordinal);
        below % 2 == 1 || bounds.get(below) == Some(&ordinal)
    }

    /// The highest ordinal in both sets. No other common ancestor descends from that commit.
    pub fn newest_common(&self, other: &Self) -> Option<i64> {
        let (mut ours, mut theirs) = (self.0.as_slice(), other.0.as_slice());
        loop {
            let ((a, ours_rest), (b, theirs_rest)) = (ours.split_last()?, theirs.split_last()?);
            if a[0] > b[1] {
                ours = ours_rest;
            } else if b[0] > a[1] {
                theirs = theirs_rest;
            } else {
                return Some(a[1].min(b[1]));
            }
        }
    }
}
