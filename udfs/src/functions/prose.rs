//! Functions that write and measure text for a language model.

use datafusion::arrow::datatypes::DataType::{Int64, Utf8View};

use crate::{Function, Manual, markdown};

pub fn token_count() -> Function {
    let manual = Manual {
        syntax: "token_count(text)",
        about: "How many tokens a text is in the `cl100k_base` vocabulary. Other models' counts differ a little.",
        example: "SELECT token_count('Fix an overflow of the retry delay') AS tokens",
    };
    Function::per_row(manual, [Utf8View], |call| Some(crate::token_count(call.text(0)?) as i64))
}

pub fn markdown_text() -> Function {
    let manual = Manual {
        syntax: "markdown_text(text, most_characters)",
        about: "A text on one line, cut to a length, and escaped so that Markdown shows it as it is.",
        example: "SELECT markdown_text('Keep <b> and *stars*', 80) AS text",
    };
    Function::per_row(manual, [Utf8View, Int64], |call| {
        let most = usize::try_from(call.value::<i64>(1)?).unwrap_or(0);
        Some(markdown::escape(&markdown::one_line(call.text(0)?, most)))
    })
}

pub fn markdown_code() -> Function {
    let manual = Manual {
        syntax: "markdown_code(text)",
        about: "A text as a Markdown code span, whatever backticks it has.",
        example: "SELECT markdown_code('src/main.rs:10-20') AS code",
    };
    Function::per_row(manual, [Utf8View], |call| Some(markdown::code_span(call.text(0)?)))
}
