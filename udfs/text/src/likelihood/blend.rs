//! A logistic regression on the pattern score and the scores of the kinds of feature.

/// What a repository with no past gets: the log of the odds of a change that says nothing, and the weights.
const FIRST_BASE: f64 = -1.5;
const FIRST_PATTERN_WEIGHT: f64 = 0.8;
const FIRST_KIND_WEIGHT: f64 = 0.4;
/// How firmly the base and the weights are held to those. It takes a few hundred changes to move a weight far.
const BASE_FIRMNESS: f64 = 1.0;
const WEIGHT_FIRMNESS: f64 = 30.0;
const ROUNDS: usize = 12;

/// The base, and then a weight for each score.
pub(super) struct Blend(Vec<f64>);

fn probability(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

impl Blend {
    /// Fits examples of scores and whether the change was backported, by Newton's method on one weight at a time.
    pub fn fit(examples: &[(&[f64], bool)], kinds: usize) -> Self {
        let first = [vec![FIRST_BASE, FIRST_PATTERN_WEIGHT], vec![FIRST_KIND_WEIGHT; kinds]].concat();
        let mut blend = Self(first.clone());
        let mut log_odds: Vec<f64> = examples.iter().map(|(scores, _)| blend.log_odds(scores)).collect();
        for at in (0..ROUNDS).flat_map(|_| 0..first.len()) {
            let input = |scores: &[f64]| if at == 0 { 1.0 } else { scores[at - 1] };
            let firmness = if at == 0 { BASE_FIRMNESS } else { WEIGHT_FIRMNESS };
            let (mut slope, mut curvature) = (firmness * (first[at] - blend.0[at]), firmness);
            for (&(scores, is_backported), &log_odds) in examples.iter().zip(&log_odds) {
                let expected = probability(log_odds);
                slope += input(scores) * (f64::from(is_backported) - expected);
                curvature += input(scores).powi(2) * expected * (1.0 - expected);
            }
            // Far from the best weight, a whole step can overshoot it.
            let step = (slope / curvature).clamp(-1.0, 1.0);
            blend.0[at] += step;
            log_odds
                .iter_mut()
                .zip(examples)
                .for_each(|(log_odds, (scores, _))| *log_odds += step * input(scores));
        }
        blend
    }

    /// What each score adds to the log of the odds.
    pub fn shifts(&self, scores: &[f64]) -> impl Iterator<Item = f64> {
        self.0[1..].iter().zip(scores).map(|(weight, score)| weight * score)
    }

    pub fn probability(&self, scores: &[f64]) -> f64 {
        probability(self.log_odds(scores))
    }

    fn log_odds(&self, scores: &[f64]) -> f64 {
        self.0[0] + self.shifts(scores).sum::<f64>()
    }
}
