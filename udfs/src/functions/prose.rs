//! Functions that write and measure text for a language model, Markdown or a shell.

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

pub fn shell_word() -> Function {
    let manual = Manual {
        syntax: "shell_word(text)",
        about: "A text in quotes, so that a POSIX shell reads it as one word and runs none of it.",
        example: "SELECT shell_word('It''s $(not) run') AS word",
    };
    Function::per_row(manual, [Utf8View], |call| {
        Some(format!("'{}'", markdown::printable(call.text(0)?).replace('\'', r"'\''")))
    })
}

pub fn one_line() -> Function {
    let manual = Manual {
        syntax: "one_line(text, most_characters)",
        about: "A text on one line, cut to a length, with any control characters spelt out.",
        example: "SELECT one_line('Fix  it' || chr(10) || 'for good', 80) AS text",
    };
    Function::per_row(manual, [Utf8View, Int64], |call| {
        let most = usize::try_from(call.value::<i64>(1)?).unwrap_or(0);
        Some(markdown::printable(&markdown::one_line(call.text(0)?, most)))
    })
}
