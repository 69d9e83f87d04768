//! Says what to write instead, where DataFusion's message is a dump of a plan or gives no next step.

use datafusion_common::DataFusionError;

const UNPLANNED: &str = "Physical plan does not support logical expression ";
const NO_SIGNATURE: &str = "No function matches the given name and argument types '";

const CORRELATED: &str = "this subquery reads a column of the outer query in a way that DataFusion cannot plan. It takes \
    only EXISTS, IN and an aggregate, matched by `=`; write a join, and pick a group's first row with \
    QUALIFY row_number() OVER (PARTITION BY ... ORDER BY ...) = 1";
const LATERAL: &str = "DataFusion cannot plan this use of an outer or earlier table's column, as in LATERAL; put \
    unnest(list) in the SELECT list, or write a join and keep each group's rows with \
    QUALIFY row_number() OVER (PARTITION BY ... ORDER BY ...) <= n";
const MEMBERSHIP: &str = "DataFusion plans EXISTS, ANY, ALL and IN (SELECT ...) only in WHERE and HAVING, matched simply; \
    LEFT JOIN the subquery's distinct keys, and test one for NULL";

/// By the kind of expression that has no physical plan.
const EXPRESSIONS: [(&str, &str); 9] = [
    ("ScalarSubquery", CORRELATED),
    ("OuterReferenceColumn", LATERAL),
    ("Exists", MEMBERSHIP),
    ("InSubquery", MEMBERSHIP),
    ("SetComparison", MEMBERSHIP),
    (
        "WindowFunction",
        "a window function cannot stand here; filter by it with QUALIFY, or compute it in a subquery",
    ),
    (
        "AggregateFunction",
        "an aggregate cannot stand here; filter by it with HAVING, or compute it in a subquery",
    ),
    ("Unnest", "unnest cannot stand here; put it in the SELECT list of a subquery"),
    ("Placeholder", "a parameter has no value; give one for each $n"),
];

/// A part of a message, and the whole text that replaces that message.
const REPLACEMENTS: [(&str, &str); 5] = [
    ("Correlated scalar subquery", CORRELATED),
    ("Correlated column is not allowed", CORRELATED),
    ("In/Exist subquery can only be used", MEMBERSHIP),
    ("In/Exist/SetComparison subquery can only be used", MEMBERSHIP),
    ("table function 'unnest' not found", LATERAL),
];

/// A part of a message, and the next step.
const NEXT_STEPS: [(&str, &str); 22] = [
    ("function 'age'", "subtract the two times, as in merged_at - created_at"),
    ("function 'array'", "use (SELECT array_agg(x) FROM ...)"),
    ("function 'date_diff'", "use extract(epoch FROM later - earlier) for the seconds"),
    ("function 'datediff'", "use extract(epoch FROM later - earlier) for the seconds"),
    ("function 'group_concat'", "use string_agg(x, ', ')"),
    ("function 'json_agg'", "use array_agg(named_struct('name', x))"),
    ("function 'mode'", "use GROUP BY x ORDER BY count(*) DESC LIMIT 1"),
    (
        "function 'percentile_disc'",
        "use percentile_cont, or min(x) over the rows whose cume_dist() reaches the share",
    ),
    ("function 'regexp_matches'", "use regexp_match"),
    ("function 'regexp_split_to_table'", "use unnest(string_to_array(text, separator))"),
    ("function 'strftime'", "use to_char(time, pattern)"),
    ("comparison operation Duration", "compare a duration with an interval, such as INTERVAL '30 days'"),
    ("FETCH clause", "use LIMIT"),
    ("with ordinality", "select unnest(list) beside unnest(generate_series(1, array_length(list)))"),
    ("ANY in LIKE", "join the patterns with OR, or use regexp_like"),
    ("COUNT DISTINCT with multiple", "count the rows of a SELECT DISTINCT"),
    ("The subquery should only return one column", "use EXISTS, or a join on those columns"),
    ("Operator ->", "there is no JSON type; read a struct's field as value['name']"),
    ("lacks COLLATE", "text sorts by its bytes; sort by lower(text) to ignore case"),
    ("lacks PIVOT", "use an aggregate with FILTER (WHERE ...) for each column"),
    ("lacks UNPIVOT", "use UNION ALL"),
    ("temporal operation", "compute on seconds, which extract(epoch FROM x) gives"),
];

/// The message of an error in a query.
pub(crate) fn explained(error: &DataFusionError) -> String {
    let message = error.message();
    if let Some((_, expr)) = message.split_once(UNPLANNED) {
        let known = EXPRESSIONS.iter().find(|(kind, _)| expr.starts_with(kind));
        return known.map_or_else(|| lacks(expr), |(_, hint)| (*hint).into());
    }
    if let Some((_, replacement)) = REPLACEMENTS.iter().find(|(sign, _)| message.contains(sign)) {
        return (*replacement).into();
    }
    let is_unimplemented = matches!(error, DataFusionError::NotImplemented(_));
    let cause = match message.strip_prefix("Unsupported ast node") {
        Some(node) => lacks(node.trim_start_matches(" in sqltorel:").trim_start()),
        None if is_unimplemented => without_dump(&message),
        None => without_signatures(&message).unwrap_or_else(|| message.to_string()),
    };
    match NEXT_STEPS.iter().find(|(sign, _)| cause.contains(sign)) {
        // The rest guesses at a misspelling, or repeats the first line.
        Some((_, step)) => {
            format!("{}; {step}", cause.lines().next().unwrap_or_default().trim_end_matches('.'))
        }
        None if is_unimplemented => format!("{cause}; write it another way"),
        None => cause,
    }
}

/// Names the construct whose syntax tree `dump` is.
fn lacks(dump: &str) -> String {
    let mut name = String::new();
    for letter in dump.chars().take_while(char::is_ascii_alphabetic) {
        name.extend((letter.is_uppercase() && !name.is_empty()).then_some(' '));
        name.push(letter.to_ascii_uppercase());
    }
    format!("DataFusion lacks {name}")
}

/// Cuts a message where it starts to print a syntax tree.
fn without_dump(message: &str) -> String {
    let Some((before, _)) = message.split_once(" { ") else { return message.into() };
    let last_word = before.rfind(' ').unwrap_or_default();
    before[last_word..].find('(').map_or(before, |at| &before[..last_word + at]).into()
}

/// DataFusion lists each signature that it tried, and calls the failure of the last an internal error.
fn without_signatures(message: &str) -> Option<String> {
    let (tried, rest) = message.split_once(NO_SIGNATURE)?;
    let (call, _) = rest.split_once("'. ")?;
    let is_dump =
        ["Internal error", "Failed to coerce", "(DataType: "].iter().any(|sign| tried.contains(sign));
    is_dump.then(|| {
        format!("{NO_SIGNATURE}{call}'; cast an argument, as in CAST(x AS DOUBLE) or CAST(x AS TEXT)")
    })
}
