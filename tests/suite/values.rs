//! Each format keeps the columns and the values of a query.

use serde_json::json;

use crate::support::*;

const AWKWARD: &str =
    "SELECT a.x, b.x, 3 AS x_1, 'NaN'::DOUBLE AS \"2\", [0.1, '-inf'::FLOAT, NULL]::FLOAT[] AS \"1\"
    FROM (SELECT 1 AS x) a, (SELECT 2 AS x) b";

#[test]
fn columns_with_one_name_and_numbers_that_json_lacks_are_kept() {
    let repo = Repo::with_releases(&[]);
    let printed = |format| repo.run(&["sql", AWKWARD, "--format", format]).ok();
    let row = r#"{"x_2":1,"x":2,"x_1":3,"2":"NaN","1":[0.1,"-Infinity",null]}"#;
    assert_eq!(printed("jsonl").trim_end(), row);
    let envelope: prlake::Row = printed("json").parse().unwrap();
    assert_eq!(envelope["items"][0].to_string(), row);
    assert_eq!(envelope["columns"][0], json!({"name": "x", "type": "bigint", "key": "x_2"}));
    assert_eq!(lines(envelope["columns"].as_array().unwrap(), "name").replace('\n', " "), "x x x_1 2 1");
    assert_eq!(printed("csv"), "x,x,x_1,2,1\n1,2,3,NaN,\"[0.1,\"\"-Infinity\"\",null]\"\n");

    let file = repo.home().join("rows.parquet");
    let mut program = repo.program();
    program.args(["sql", AWKWARD, "--format=parquet"]).stdout(std::fs::File::create(&file).unwrap());
    assert!(program.status().unwrap().success());
    assert_eq!(lines(&parquet_rows(std::fs::File::open(file).unwrap()), "x_2 x x_1"), "1 2 3");
}

#[test]
fn a_duration_is_in_days_for_a_person_and_in_iso_8601_for_a_program() {
    let repo = Repo::with_releases(&[]);
    let query = "SELECT d, [d] AS list FROM (
        SELECT n, t::TIMESTAMP - TIMESTAMP '2025-01-01' AS d
        FROM (VALUES (1, '2025-02-15 06:12:45.76'), (2, '2025-01-02'), (3, '2025-01-01'), (4, '2024-12-30 22:00:00')) v (n, t)
    ) ORDER BY n";
    let table = repo.run(&["sql", query]).ok();
    for text in ["45 days 06:12:45.76", "1 day", "00:00:00", "-1 days -02:00:00"] {
        assert!(
            table.lines().any(|line| line.trim().starts_with(text) && line.contains(&format!("[{text}]"))),
            "{table}"
        );
    }
    for format in ["csv", "jsonl", "json"] {
        assert!(repo.run(&["sql", query, "--format", format]).ok().contains("PT3910365.76S"), "{format}");
    }
}
