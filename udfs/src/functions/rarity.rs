//! Rarity-weighted token scoring.

use std::sync::Arc;

use datafusion::arrow::array::{Array, AsArray, Float64Array, ListBuilder, StringBuilder};
use datafusion::arrow::compute::binary;
use datafusion::arrow::datatypes::DataType::{Float64, Utf8View};
use datafusion::arrow::datatypes::Float64Type;
use datafusion::common::{Result, exec_err};
use foldhash::HashSet;
use prlake_text::likelihood::{PastChange, likelihoods};

use crate::{Cell, Function, Manual, list_of, text_list};

pub fn tokens() -> Function {
    let manual = Manual {
        syntax: "tokens(text)",
        about: "The distinct lower-case tokens of two or more characters. Paths, `snake_case` and \
                `camelCase` are split, and kept whole too.",
        example: "SELECT tokens('Fix parseHTTPHeader in net/read_loop.go') AS tokens",
    };
    Function::new(manual, [Utf8View], text_list(), |args| {
        let mut lists = ListBuilder::new(StringBuilder::new());
        for text in args[0].as_string_view() {
            lists.append_option(text.map(|text| prlake_text::tokens(text).into_iter().map(Some)));
        }
        Ok(Arc::new(lists.finish()))
    })
}

pub fn rarity() -> Function {
    let manual = Manual {
        syntax: "rarity(df, n)",
        about: "The weight of a token that `df` of `n` documents have: \
                `ln(1 + (n - df + 0.5) / (df + 0.5))`.",
        example: "SELECT round(rarity(1, 1000), 2) AS rare, round(rarity(900, 1000), 2) AS common",
    };
    Function::new(manual, [Float64, Float64], Float64, |args| {
        let (df, n) = (args[0].as_primitive::<Float64Type>(), args[1].as_primitive::<Float64Type>());
        let weights: Float64Array = binary(df, n, prlake_text::rarity)?;
        Ok(Arc::new(weights))
    })
}

pub fn rarity_score() -> Function {
    let manual = Manual {
        syntax: "rarity_score(query_tokens, weights, document_tokens)",
        about: "The weighted share, from 0 to 1, of the query's tokens that the document has. \
                `weights` has one number per query token.",
        example: "SELECT rarity_score(['fix', 'deadlock'], [1.0, 3.0], tokens('Avoid a deadlock')) AS score",
    };
    Function::new(manual, [text_list(), list_of(Float64), text_list()], Float64, |args| {
        let [queries, weights, documents] = [0, 1, 2].map(|i| args[i].as_list::<i32>());
        let rows = queries.iter().zip(weights.iter()).zip(documents.iter());
        let scores = rows.map(|row| match row {
            ((Some(query), Some(weights)), Some(document)) => score(&query, &weights, &document).map(Some),
            _ => Ok(None),
        });
        Ok(Arc::new(scores.collect::<Result<Float64Array>>()?))
    })
}

pub fn backport_likelihoods() -> Function {
    let manual = Manual {
        syntax: "backport_likelihoods(changes)",
        about: "Learns from the earlier changes how likely each is to be backported. `changes` are structs of `position`, \
                `merged_at`, `backported_at`, `pattern_score`, `features` (a text of words for each kind) and `is_scored`. \
                Each scored one gets its `position`, its `likelihood`, the number of earlier `backports` and their `usual` \
                share, what was `learned` (as a log of odds), and the `kind` and `feature` that add most to that.",
        example: "SELECT round(backport_likelihoods([named_struct('position', 1, 'merged_at', TIMESTAMP '2025-01-31', 'backported_at', NULL, 'pattern_score', 1.5, 'features', ['fix leak'], 'is_scored', true)])[1]['likelihood'], 2) AS likelihood",
    };
    Function::per_row(manual, [Vec::<PastChange>::data_type()], |call| Some(likelihoods(call.value(0)?)))
}

fn score(query: &dyn Array, weights: &dyn Array, document: &dyn Array) -> Result<f64> {
    if query.len() != weights.len() {
        return exec_err!(
            "rarity_score got {} tokens and {} weights; give one weight per token",
            query.len(),
            weights.len()
        );
    }
    let document: HashSet<&str> = document.as_string::<i32>().iter().flatten().collect();
    let (mut shared, mut all) = (0.0, 0.0);
    for pair in query.as_string::<i32>().iter().zip(weights.as_primitive::<Float64Type>()) {
        if let (Some(token), Some(weight)) = pair {
            all += weight;
            shared += if document.contains(token) { weight } else { 0.0 };
        }
    }
    Ok(if all > 0.0 { shared / all } else { 0.0 })
}
