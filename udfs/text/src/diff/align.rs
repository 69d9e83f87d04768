//! Aligns an image of a hunk with a stretch of a file (Smith-Waterman, over lines).

use std::ops::Range;

use super::line::Line;

/// What a line of the file costs when it stands between two matched lines.
const GAP_COST: f32 = 0.12;

/// A line of an image, weighted by how rare it is in the file at hand.
#[derive(Debug, Clone, Copy)]
pub(super) struct ImageLine<'a> {
    pub line: Line<'a>,
    pub is_context: bool,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Alignment {
    /// The matched weight, less the gaps.
    pub score: f32,
    /// The score as a share of the image's weight.
    pub fit: f32,
    /// The share of the context's weight that matched.
    pub context: f32,
    /// Every line is there, unchanged, with nothing between.
    pub exact: bool,
    /// The lines of the file that the image covers, with room for its unmatched ends.
    pub span: Range<usize>,
    /// The line of the file where the first edit is or would be.
    pub edit_at: usize,
}

impl Alignment {
    /// The fit, less if it rests on a few short lines, such as the braces that end a file.
    pub fn strength(&self) -> f32 {
        (if self.exact { 1.0 } else { self.fit.min(0.999) }) * (0.6 + 0.4 * self.score.min(1.0))
    }
}

/// The first place in the window that holds the image line for line. It is far cheaper than [`align`].
pub(super) fn find(image: &[ImageLine<'_>], file: &[Line<'_>], window: Range<usize>) -> Alignment {
    let is_image = |lines: &[Line<'_>]| {
        lines.iter().zip(image).all(|(line, image_line)| line.key == image_line.line.key)
    };
    let Some(offset) = file[window.clone()].windows(image.len().max(1)).position(is_image) else {
        return Alignment::default();
    };
    let matches: Vec<_> = (0..image.len()).map(|i| (i, window.start + offset + i, 1.0)).collect();
    summarise(image, file.len(), image.iter().map(|image_line| image_line.line.weight).sum(), &matches)
}

pub(super) fn align(image: &[ImageLine<'_>], file: &[Line<'_>], window: Range<usize>) -> Alignment {
    let lines = &file[window.clone()];
    let width = lines.len() + 1;
    let mut scores = vec![0f32; (image.len() + 1) * width];
    let (mut best, mut row, mut column) = (0.0, 0, 0);
    for (i, image_line) in image.iter().enumerate() {
        let (above, here) = scores[i * width..(i + 2) * width].split_at_mut(width);
        let mut score = 0.0;
        for (j, ((line, above), cell)) in lines.iter().zip(above.windows(2)).zip(&mut here[1..]).enumerate() {
            let matched = above[0] + image_line.line.similarity(line) * image_line.line.weight;
            score = larger(larger(matched, above[1]), score - GAP_COST);
            *cell = score;
            if score > best {
                (best, row, column) = (score, i + 1, j + 1);
            }
        }
    }

    let mut matches = Vec::new();
    while row > 0 && column > 0 && scores[row * width + column] > 0.0 {
        let (score, image_line) = (scores[row * width + column], &image[row - 1]);
        let similarity = image_line.line.similarity(&lines[column - 1]);
        if score == scores[(row - 1) * width + column - 1] + similarity * image_line.line.weight {
            (row, column) = (row - 1, column - 1);
            if similarity > 0.0 {
                matches.push((row, window.start + column, similarity));
            }
        } else if score == scores[(row - 1) * width + column] {
            row -= 1;
        } else {
            column -= 1;
        }
    }
    matches.reverse();
    summarise(image, file.len(), best, &matches)
}

/// Faster than `f32::max`, which handles NaN. No score is NaN.
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// `matches` holds the index in the image, the index in the file and the similarity of each pair.
fn summarise(
    image: &[ImageLine<'_>],
    file_length: usize,
    score: f32,
    matches: &[(usize, usize, f32)],
) -> Alignment {
    let (Some(first), Some(last)) = (matches.first(), matches.last()) else {
        return Alignment::default();
    };
    let context_weight =
        |image_line: &ImageLine<'_>| if image_line.is_context { image_line.line.weight } else { 0.0 };
    let matched_context: f32 =
        matches.iter().map(|&(i, _, similarity)| similarity * context_weight(&image[i])).sum();
    let first_edit = image.iter().position(|image_line| !image_line.is_context).unwrap_or(image.len() / 2);
    // Unmatched ends get a few lines of room only, or a long image would take in other code.
    let room = |unmatched: usize| unmatched.min(4);
    Alignment {
        score,
        fit: score / image.iter().map(|image_line| image_line.line.weight).sum::<f32>(),
        context: matched_context / image.iter().map(context_weight).sum::<f32>().max(f32::EPSILON),
        exact: matches.len() == image.len()
            && last.1 - first.1 + 1 == image.len()
            && matches.iter().all(|pair| pair.2 == 1.0),
        span: first.1.saturating_sub(room(first.0))
            ..(last.1 + 1 + room(image.len() - 1 - last.0)).min(file_length),
        edit_at: matches.iter().find(|pair| pair.0 >= first_edit).unwrap_or(last).1,
    }
}
