//! A tracker's file reads the same however it was saved, or the message names the line.

use prlake::Repos;
use prlake::trackers::{Holds, Link};

use crate::support::*;

const CLEAN: &str = "key,title,state,fix_versions,created_at\nA-1,\"Crash, café\",closed,3.10,2025-01-31\nA-2,Slow,open,,2025-02-01\n";
const ROWS: &str = "SELECT key, title, state, fix_versions, created_at FROM tracker_items ORDER BY key";

async fn link(
    repo: &Repo,
    name: &str,
    bytes: impl AsRef<[u8]>,
    choose: impl FnOnce(&mut Link),
) -> Result<Vec<String>, String> {
    repo.ingest().await;
    std::fs::write(repo.home().join(name), bytes).unwrap();
    let mut link = Link::default();
    (link.path, link.name) = (Some(repo.home().join(name)), Some("tracker".into()));
    choose(&mut link);
    let linked = repo.engine().link_tracker(Repos::Only, link).await;
    linked
        .map(|linked| linked.notes)
        .map_err(|error| error.to_string().split_once(&format!("{name}: ")).unwrap().1.to_owned())
}

#[tokio::test]
async fn every_way_of_saving_gives_the_same_rows() {
    let repo = Repo::with_releases(&[]);
    link(&repo, "clean.csv", CLEAN, |_| ()).await.unwrap();
    let clean = repo.sql(ROWS).await;
    assert_eq!(
        clean,
        "A-1 Crash, café closed [\"3.10\"] 2025-01-31T00:00:00Z\nA-2 Slow open [] 2025-02-01T00:00:00Z"
    );

    let parquet = repo.program().args(["sql", "--format=parquet", ROWS]).output().unwrap().stdout;
    let semicolons = "sep=;\nOur bugs;;;;\n\nKEY; Title ;State;Fix Version/s;Created;\n;;;;\na-1; \"Crash, café\";Done;=\"3.10\";31.01.2025;\nA-2;Slow;To Do;;01.02.2025;\n";
    let tabs = "\u{feff}Key\tTitle\tState\tFix versions\tCreated\r\nA-1\tCrash, café\tCLOSED\t3.10\t1/31/2025\r\nA-2\tSlow\tOpen\t\t2/1/2025 0:00";
    let json = r#"{"key": "A-1", "title": "Crash, café", "state": "closed", "fix_versions": [{"name": "3.10"}], "created_at": "2025-01-31T01:00:00.000+0100"}

        {"Key": "A-2", "title": "Slow", "state": null, "createdAt": "1 Feb 2025"}"#.replace("\"Key\"", "\"key\"").replace("createdAt", "created_at");
    let saved: [(&str, Vec<u8>); 7] = [
        ("semicolons.csv", semicolons.into()),
        ("unicode.txt", tabs.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("windows.csv", CLEAN.replace('\n', "\r\n").chars().map(|c| c as u8).collect()),
        ("mac.csv", CLEAN.replace('\n', "\r").into()),
        ("lines.jsonl", json.clone().into()),
        ("array.json", format!("[{}]", json.replace("\n\n", ",")).into()),
        ("rows.parquet", parquet),
    ];
    for (name, bytes) in saved {
        assert_eq!(link(&repo, name, bytes, |_| ()).await, Ok(Vec::new()), "{name}");
        assert_eq!(repo.sql(ROWS).await, clean, "{name}");
    }
}

#[tokio::test]
async fn a_jira_export_works_as_it_is() {
    let export = "Summary,Issue key,Issue id,Issue Type,Status,Resolution,Created,Resolved,Affects Version/s,Fix Version/s,Fix Version/s,Component/s,Labels,Labels,Description,Votes\n\
        Crash,APP-7,10023,Bug,Shipped,Fixed,31/Jan/25 3:45 PM,02/Feb/25 9:00 AM,3.9,3.10,2.20.1,Core,a,b,\"Line one\n\"\"two\"\"\",0\n\
        Slow,APP-8,10024,Task,Closed,Won't Fix,01/Feb/25 12:05 AM,,,3.10,,,,,,1\n";
    let repo = Repo::with_releases(&[]);
    assert_eq!(
        link(&repo, "jira.csv", export, |_| ()).await.unwrap(),
        ["Columns not read: Issue id, Votes. `--column FIELD=HEADING` reads one."]
    );
    let rows = "SELECT key, kind, state, status, created_at, reproduces_on, fix_versions, components, labels, body FROM tracker_items ORDER BY key";
    insta::assert_snapshot!(repo.sql(rows).await, @r#"
    APP-7 issue closed Shipped 2025-01-31T15:45:00Z ["3.9"] ["3.10","2.20.1"] ["Core"] ["a","b"] Line one
    "two"
    APP-8 issue closed Closed 2025-02-01T00:05:00Z [] [] [] []
    "#);
}

#[tokio::test]
async fn numbers_survive_a_spreadsheet_and_an_unknown_status_is_named() {
    let repo = Repo::with_releases(&[]);
    let notes =
        link(&repo, "a.csv", "key;title;status;fixed by\n1.204;A;Shipped;12.0\n7.0;B;New;#8, 9\n", |_| ())
            .await;
    assert_eq!(notes.unwrap(), ["These statuses are not known, and count as open: Shipped."]);
    assert_eq!(repo.sql("SELECT key, fixed_by FROM tracker_items").await, "1204 [\"12\"]\n7 [\"8\",\"9\"]");
}

#[tokio::test]
async fn a_mapping_names_unusual_headings() {
    let repo = Repo::with_releases(&[]);
    let (file, map) = ("Nr,Betreff,Title\n5,Absturz,Dr\n", |pairs: &[(&str, &str)]| {
        pairs.iter().map(|&(a, b)| (a.into(), b.into())).collect()
    });
    link(&repo, "a.csv", file, |link| link.columns = map(&[("key", "nr"), ("title", "Betreff")]))
        .await
        .unwrap();
    assert_eq!(repo.sql("SELECT key, number, title FROM tracker_items").await, "5 5 Absturz");
    let refusal = link(&repo, "a.csv", file, |link| link.columns = map(&[("key", "Nummer")])).await;
    assert_eq!(refusal.unwrap_err(), "no column is named \"Nummer\"; it has Nr, Betreff, Title");
}

#[tokio::test]
async fn a_bad_row_is_named_by_its_line_and_nothing_changes() {
    let repo = Repo::with_releases(&[]);
    link(&repo, "clean.csv", CLEAN, |_| ()).await.unwrap();
    let before = repo.engine().lake().snapshot().await.unwrap().number;
    let files = [
        ("a.csv", "key,title\n1,\"Two\nlines\"\n\n,No key\n"),
        ("a.csv", "key,title\n1,A\n1,B\n"),
        ("a.csv", "key,title\n1,Crash, twice\n"),
        ("a.csv", "key,title,status,url\n1,A,open,\n2,Crash, twice,open,\n"),
        ("a.csv", "key,title\n1,\"Open\n2,B\n"),
        ("a.csv", "key,title,state\n1,A,open\n2,Cut sh"),
        ("a.csv", "key,title,created\n1,A,01/02/2025\n"),
        ("a.csv", "key,title,created\n1,A,45688\n"),
        ("a.csv", "key,title,fixed_by\n1,A,soon\n"),
        ("a.csv", "key,title,is_backport_pr\n1,A,perhaps\n"),
        ("a.csv", "key;title;fix versions\n1;A;3,10\n"),
        ("a.csv", "key;title;fixed by\n1;A;1,204\n"),
        ("a.csv", "what,ever\n1,A\n"),
        ("a.csv", ""),
        ("a.csv", "PK\x03\x04"),
        ("a.csv", "PAR1"),
        (
            "a.jsonl",
            "{\"key\": 1, \"title\": \"A\"}\n{\"key\": 2, \"title\": \"B\", \"fix_versions\": [3.10]}\n",
        ),
        ("a.jsonl", "{\"key\": 1, \"title\": \"A\"}\n\n{\"key\": 2,\n"),
        ("builds.csv", "commit,date\n1.23457E+11,2025-01-31\n"),
    ];
    let mut said = Vec::new();
    for (name, text) in files {
        let holds = if name == "builds.csv" { Holds::Builds } else { Holds::Items };
        said.push(link(&repo, name, text, |link| link.holds = holds).await.unwrap_err());
    }
    insta::assert_snapshot!(said.join("\n"));
    assert_eq!(repo.engine().lake().snapshot().await.unwrap().number, before);
}
