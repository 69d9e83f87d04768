//! The manual stays true: its queries run, and its reference pages are what the code declares.

use prlake::ops::BackportGaps;
use prlake::output::Document;
use prlake::schema::{Field, Kind};
use prlake::settings::Settings;
use prlake::{Engine, Repos, datasets, ops};
use tempfile::TempDir;

async fn demo() -> (TempDir, Engine) {
    let home = TempDir::new().unwrap();
    let engine = prlake::demo::build(&home.path().join("demo.git"), &home.path().join("lake")).await.unwrap();
    let mut report = BackportGaps::default();
    report.store = true;
    engine.run(&report, Repos::Only).await.unwrap();
    (home, engine)
}

#[tokio::test]
async fn the_cookbook_s_queries_give_these_rows() {
    let (_home, engine) = demo().await;
    let mut document = Document::default();
    for recipe in include_str!("../../docs/cookbook.md").split("\n## ").skip(1) {
        let (title, query) = (recipe.lines().next().unwrap(), recipe.split("```").nth(1).unwrap());
        let mut answer = engine
            .sql(query.strip_prefix("sql").unwrap())
            .await
            .unwrap_or_else(|error| panic!("{title}: {error}"));
        // The demo has only git. `tests/clients/test_cookbook.py` runs the others on a lake with GitHub's data.
        if recipe.contains("Needs GitHub") {
            continue;
        }
        assert!(answer.items.num_rows() > 0, "{title}");
        // The day of the stored report is today.
        if let Ok(day) = answer.items.schema().index_of("day") {
            answer.items.remove_column(day);
        }
        document.heading(title);
        document.append(answer.document().unwrap());
    }
    insta::assert_snapshot!(document.for_terminal(Default::default()));
}

/// Compares a page with `text`, or writes it if `PRLAKE_UPDATE_DOCS` is set.
fn assert_page(name: &str, text: String) {
    let path = format!("{}/../docs/reference/{name}", env!("CARGO_MANIFEST_DIR"));
    let text = format!(
        "<!-- Generated. Update it with `PRLAKE_UPDATE_DOCS=1 cargo test --workspace docs::`. -->\n\n{text}"
    );
    if std::env::var_os("PRLAKE_UPDATE_DOCS").is_some() {
        std::fs::write(&path, &text).unwrap();
    }
    assert!(
        std::fs::read_to_string(&path).unwrap() == text,
        "{name} is stale; its first line says how to update it"
    );
}

fn takes(field: &Field) -> String {
    let words =
        |words: &[String]| words.iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ");
    let one = match &field.kind {
        Kind::Choice(choices) => words(choices),
        Kind::Map(choices) if choices.is_empty() => "table of text".into(),
        Kind::Map(choices) => format!("table of {}", words(choices)),
        kind => format!("{kind:?}").to_lowercase(),
    };
    if field.is_list { format!("list of {one}") } else { one }
}

#[test]
fn the_page_of_ops_is_current() {
    let mut page = "# Ops\n\nEach op is a command, a SQL table function and a struct in `prlake::ops`. The argument \
        `fail_on` is the flag\n`--fail-on`, and a flag that takes a list can be repeated. In SQL, name each argument, as in\n\
        `backport_gaps(scope => 'all')`. There every op also takes `repo => 'name'` or `all_repos => true`.\n\
        On the command line, `--body-file`, `--text-file` and `--diff-file` read those arguments from a file, or from `-`.\n"
        .to_owned();
    for op in ops::all() {
        let command = op.name.replace('_', "-");
        page += &format!(
            "\n## {}\n\n{}\n\n```sh\nprlake {command} {}\n```\n\n",
            op.name, op.shape.about, op.example
        );
        page += "| Argument | Takes | Meaning |\n|---|---|---|\n";
        page.extend(
            op.shape
                .fields
                .iter()
                .map(|field| format!("| `{}` | {} | {} |\n", field.name, takes(field), field.about)),
        );
    }
    page += "\n## Other names\n\nHTTP, MCP, Python and SQL also take the names of the system that prlake follows. Lists that are given under \
        several\nnames are joined, and other values must agree. If `exact` and `history` are both given, the deeper true one decides.\n\n\
        Every op takes `namespace`, as `repo:branch`, `repo@branch`, `repo/branch`, or either alone. Its repository goes before `repo`.\n\
        Its branch is the default of `branch`, `head` or `bad_version`, but the trunk does not narrow a report. `backport_gap` and\n\
        `backport_gaps` take more branches in that form as `namespaces`.\n\n\
        | Op | Name | Takes | Meaning |\n|---|---|---|---|\n";
    for op in ops::all() {
        let line = |alias: &Field| {
            format!("| `{}` | `{}` | {} | {} |\n", op.name, alias.name, takes(alias), alias.about)
        };
        page.extend(op.aliases().map(line));
    }
    assert_page("ops.md", page);
}

#[test]
fn the_page_of_settings_is_current() {
    let mut page =
        "# Settings\n\n[Using prlake](../usage.md#settings) says where these are read from.\n\n".to_owned();
    page += "| Key | Takes | Default | Meaning |\n|---|---|---|---|\n";
    let (defaults, mut patterns) = (serde_json::to_value(Settings::default()).unwrap(), String::new());
    for field in Settings::shape().fields {
        let default = match &defaults[&field.name] {
            value @ (prlake::Row::Number(_) | prlake::Row::Bool(_)) => value.to_string(),
            prlake::Row::String(text) if !field.name.ends_with("_pattern") => format!("`{text}`"),
            prlake::Row::String(pattern) => {
                patterns += &format!("{} = '''{pattern}'''\n", field.name);
                "below".into()
            }
            _ => String::new(),
        };
        page += &format!("| `{}` | {} | {default} | {} |\n", field.name, takes(&field), field.about);
    }
    page += "\nPatterns are [Rust regular expressions](https://docs.rs/regex/latest/regex/#syntax). An empty one matches nothing.\n";
    assert_page("settings.md", format!("{page}\n```toml\n{patterns}```\n"));
}

#[tokio::test]
async fn the_page_of_tables_is_current() {
    let session = demo().await.1.session(Repos::All).await.unwrap();
    let mut page = "# Tables\n".to_owned();
    for table in datasets::tables::all() {
        page += &format!(
            "\n## {}\n\n{}\n\n| Column | Type | Meaning |\n|---|---|---|\n",
            table.name, table.about
        );
        for row in session.columns(table.name).await.unwrap().rows().unwrap() {
            let [name, kind, about] = ["column", "type", "description"].map(|key| row[key].as_str().unwrap());
            page += &format!("| `{name}` | {kind} | {about} |\n");
        }
    }
    for view in session.catalog().unwrap().rows().unwrap().iter().filter(|row| row["kind"] == "view") {
        let [name, about] = ["name", "description"].map(|key| view[key].as_str().unwrap());
        let columns = session.columns(name).await.unwrap().rows().unwrap();
        let columns: Vec<_> =
            columns.iter().map(|row| format!("`{}`", row["column"].as_str().unwrap())).collect();
        page += &format!(
            "\n## {name}\n\n{about} This is a view, with no files.\nIts columns are {}.\n",
            columns.join(", ")
        );
    }
    assert_page("tables.md", page);
}

#[tokio::test]
async fn the_page_of_functions_is_current() {
    let (_home, engine) = demo().await;
    let mut page = "# SQL functions\n\nThese come on top of DataFusion's own. Each takes any of Arrow's string types, and gives null \
        for null.\nThe examples are run on the lake of `prlake demo`.\n"
        .to_owned();
    for manual in prlake::functions() {
        let mut example = Document::default();
        example.code("sql", manual.example);
        example.append(engine.sql(manual.example).await.unwrap().document().unwrap());
        page += &format!("\n## {}\n\n{}\n\n{}", manual.syntax, manual.about, example.markdown());
    }
    assert_page("functions.md", page);
}

#[tokio::test]
async fn the_op_returns_the_columns_of_the_stored_table() {
    let (_home, engine) = demo().await;
    let names = async |query| {
        let schema = engine.sql(query).await.unwrap().items.schema();
        schema.fields().iter().map(|field| field.name().clone()).collect::<Vec<_>>()
    };
    assert_eq!(
        names("SELECT * EXCLUDE (repo, previous_verdict) FROM backport_gaps()").await,
        names("SELECT * EXCLUDE (repo, day) FROM backport_gaps").await
    );
}
