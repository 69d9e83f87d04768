//! Functions that find the code which a text is about.

use datafusion::arrow::array::AsArray;
use datafusion::arrow::datatypes::DataType::{Boolean, Utf8View};
use prlake_text::search::{self, Hit, Query};

use crate::{Cell, Function, Manual, text_list};

pub fn search_terms() -> Function {
    let manual = Manual {
        syntax: "search_terms(text)",
        about: "The stems of a text's words, in order and between spaces, as in `passages`. Identifiers are split, \
                and words such as \"the\" are dropped.",
        example: "SELECT search_terms('The maxRetries option is ignored') AS terms",
    };
    Function::per_row(manual, [Utf8View], |call| Some(search::terms(call.text(0)?)))
}

pub fn name_terms() -> Function {
    let manual = Manual {
        syntax: "name_terms(paths)",
        about: "The distinct stems in the names of files, without folders, extensions, \"test\" and \"spec\".",
        example: "SELECT name_terms(['src/conn_pool.js', 'test/poolSpec.js']) AS terms",
    };
    Function::per_row(manual, [text_list()], |call| Some(search::name_terms(&call.value::<Vec<String>>(0)?)))
}

pub fn blamed_changes() -> Function {
    let manual = Manual {
        syntax: "blamed_changes(text)",
        about: "The changes that a text blames for a bug, each as a `sha` or a `number`. A denial is no blame.",
        example: "SELECT blamed_changes('Not caused by #7. I bisected it to 4f2a9c1.') AS blamed",
    };
    Function::per_row(manual, [Utf8View], |call| Some(search::blamed_changes(call.text(0)?)))
}

pub fn closed_issues() -> Function {
    let manual = Manual {
        syntax: "closed_issues(text)",
        about: "The issues that a text says it fixes, closes or resolves, each as a number or an upper-case key.",
        example: "SELECT closed_issues('Fixes #12, resolves app-7, and is like APP-8') AS issues",
    };
    Function::per_row(manual, [Utf8View], |call| Some(search::closed_issues(call.text(0)?)))
}

pub fn task_terms() -> Function {
    let manual = Manual {
        syntax: "task_terms(task)",
        about: "The stems of a task or bug report, and each pair of neighbours, with how often its `title`, its `prose` \
                and its `pasted` code have the `term`. A form's headings, hidden comments and version lists are left out.",
        example: "SELECT t['term'] AS term, t['title'] AS title FROM (SELECT unnest(task_terms('Retries hang')) AS t)",
    };
    Function::per_row(manual, [Utf8View], |call| Some(search::task_terms(call.text(0)?)))
}

pub fn term_hits() -> Function {
    let manual = Manual {
        syntax: "term_hits(terms, query)",
        about: "Which of a query's terms occur in the `search_terms` of a text. `query` has stems and pairs of stems, \
                between commas. Each hit has the place of the `term` in the query, from 1, and its `count`.",
        example: "SELECT term_hits(search_terms('max_retries = retries + 1'), 'retri,max retri,hang') AS hits",
    };
    Function::new(manual, [Utf8View, Utf8View], Vec::<Hit>::data_type(), |args| {
        let mut last: Option<(&str, Query<'_>)> = None;
        let rows = args[0].as_string_view().iter().zip(args[1].as_string_view());
        let hits = rows.map(|(terms, query)| {
            let query = query?;
            last.take_if(|(known, _)| !std::ptr::eq(*known, query) && *known != query);
            Some(last.get_or_insert_with(|| (query, Query::new(query))).1.hits(terms?))
        });
        Ok(Vec::<Hit>::array(hits.collect::<Vec<_>>().iter().map(Option::as_ref)))
    })
}

pub fn code_references() -> Function {
    let manual = Manual {
        syntax: "code_references(task)",
        about: "What may be code in a task. Each has a `kind` (`frame`, `path`, `name` or plain `word`), `path`, `line`, \
                `name`, `qualifier`, a frame's `depth` from the innermost, and counts as in `task_terms`.",
        example: "SELECT r['kind'] AS kind, r['path'] AS path, r['line'] AS line, r['name'] AS name FROM (SELECT unnest(code_references('at Pool.take (src/pool.js:12:5)')) AS r)",
    };
    Function::per_row(manual, [Utf8View], |call| Some(search::references(call.text(0)?)))
}

pub fn checked_names() -> Function {
    let manual = Manual {
        syntax: "checked_names(text, is_constraint)",
        about: "The names that a decision warns of: the code after `Rejected:` and before any `Realized:`, and in a \
                constraint every `snake_case` name too.",
        example: "SELECT checked_names('Use the pool. Rejected: `dial` or net::connect. Realized: take()', false) AS names",
    };
    Function::per_row(manual, [Utf8View, Boolean], |call| {
        Some(search::checked_names(call.text(0)?, call.value(1)?))
    })
}
