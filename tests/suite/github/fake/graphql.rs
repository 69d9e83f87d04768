//! The GraphQL API. It gives only the fields that are asked for.

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use super::query::{Field, parse};
use super::{Comment, Item, Seen, World, graphql_error, timeline};

pub fn respond(world: &World, body: &Value, seen: &mut Seen) -> ResponseTemplate {
    let query = parse(body["query"].as_str().unwrap());
    let Some((connections, nodes)) = query[0].cost(1) else {
        return graphql_error("EXCESSIVE_PAGINATION", "A connection needs `first`, from 1 to 100.");
    };
    if nodes > 500_000 {
        return graphql_error("MAX_NODE_LIMIT_EXCEEDED", "This query asks for too many nodes.");
    }
    seen.points = ((connections + 50) / 100).max(1);
    let variable = |name: &str| body["variables"][name].as_str().unwrap();
    let missing =
        |path: Value| json!({ "type": "NOT_FOUND", "path": path, "message": "Could not resolve it." });
    let mut reply = json!({ "data": { "repository": null } });
    let mut errors = Vec::new();
    if world.answers_to(&format!("{}/{}", variable("owner"), variable("name"))) {
        for field in &query[0].fields {
            reply["data"]["repository"][field.alias] = match field.name {
                "pullRequests" => pulls(world, field),
                "pullRequest" => {
                    let found = world.items.get(&field.arguments["number"].parse::<i64>().unwrap());
                    errors.extend(found.is_none().then(|| missing(json!(["repository", field.alias]))));
                    found.map_or(Value::Null, |item| select(&pull_json(world, item), &field.fields))
                }
                other => panic!("the fake has no field {other}"),
            };
        }
    } else {
        errors.push(missing(json!(["repository"])));
    }
    if !errors.is_empty() {
        reply["errors"] = errors.into();
    }
    ResponseTemplate::new(200).set_body_json(reply)
}

/// Its cursor is the sort key of a row, so it holds its place when other rows move.
fn pulls(world: &World, field: &Field<'_>) -> Value {
    let argument = |name: &str| field.arguments.get(name).copied();
    let key = |item: &Item| {
        let time = if argument("field") == Some("UPDATED_AT") { item.updated_at } else { item.created_at };
        (time.timestamp() * 1_000_000 + item.number)
            * if argument("direction") == Some("DESC") { -1 } else { 1 }
    };
    let state = argument("states");
    let is_listed =
        |item: &&Item| item.is_pr && state.is_none_or(|state| state.eq_ignore_ascii_case(item.state));
    let mut items: Vec<&Item> = world.items.values().filter(is_listed).collect();
    let total = items.len();
    let after = argument("after").map_or(i64::MIN, |after| after.parse().unwrap());
    items.sort_by_cached_key(|item| key(item));
    let rest = &items[items.partition_point(|item| key(item) <= after)..];
    let page = &rest[..rest.len().min(field.first().unwrap_or(0))];
    let connection = json!({
        "totalCount": total,
        "pageInfo": { "hasNextPage": page.len() < rest.len(), "endCursor": page.last().map(|item| key(item).to_string()) },
    });
    with_nodes(connection, page.iter().map(|item| pull_json(world, item)).collect(), field)
}

fn with_nodes(mut connection: Value, nodes: Value, field: &Field<'_>) -> Value {
    connection["nodes"] = nodes;
    select(&connection, &field.fields)
}

/// An array under any name but `nodes` is a connection.
fn select(value: &Value, fields: &[Field<'_>]) -> Value {
    let one = |field: &Field<'_>| match value.get(field.name) {
        None => panic!("the fake has no field {}", field.name),
        Some(Value::Array(all)) if field.name != "nodes" => {
            let most = match field.name {
                "files" => 3000,
                "commits" => 250,
                _ => usize::MAX,
            };
            let listed = all.len().min(most);
            let start: usize = field.arguments.get("after").map_or(0, |after| after.parse().unwrap());
            let end = listed.min(start + field.first().unwrap_or(0));
            let page = json!({ "hasNextPage": end < listed, "endCursor": end.to_string() });
            with_nodes(json!({ "totalCount": all.len(), "pageInfo": page }), all[start..end].into(), field)
        }
        Some(inner) => select(inner, &field.fields),
    };
    match value {
        Value::Array(nodes) => nodes.iter().map(|node| select(node, fields)).collect(),
        Value::Object(_) => {
            let applies = |field: &&Field<'_>| match field.only_on {
                Some("Actor") => value["__typename"] != "Team",
                only_on => only_on.is_none_or(|name| value["__typename"] == name),
            };
            fields.iter().filter(applies).map(|field| (field.alias, one(field))).collect()
        }
        scalar => scalar.clone(),
    }
}

pub fn account(login: Option<&str>) -> Value {
    match login.map(|login| (login, login.strip_suffix("[bot]"))) {
        Some((_, Some(app))) => json!({ "__typename": "Bot", "login": app }),
        Some((login, None)) => json!({ "__typename": "User", "login": login }),
        None => Value::Null,
    }
}

fn pull_json(world: &World, item: &Item) -> Value {
    let thread = |first: &Comment| {
        let own = item.comments.iter().filter(|comment| comment.reply_to.unwrap_or(comment.id) == first.id);
        json!({ "comments": own.map(|comment| comment_json(world, item, comment)).collect::<Value>() })
    };
    let commits = item.commits.iter().map(|commit| {
        let (email, login) = commit.author.unzip();
        let author = json!({ "email": email, "user": account(login) });
        json!({ "commit": { "oid": commit.sha, "message": commit.message, "authoredDate": commit.authored_at, "author": author } })
    });
    let closes = item
        .closes
        .iter()
        .map(|(name, number)| json!({ "number": number, "repository": { "nameWithOwner": name } }));
    let mut pull = json!({
        "number": item.number, "state": item.state.to_uppercase(), "title": item.title, "body": item.body,
        "url": world.page_of(item), "isDraft": item.is_draft, "author": account(item.author), "milestone": null,
        "createdAt": item.created_at, "updatedAt": item.updated_at,
        "closedAt": (item.state != "open").then_some(item.updated_at),
        "baseRefName": item.base, "baseRefOid": item.base_sha, "headRefName": item.head, "headRefOid": item.head_sha(),
        "mergeCommit": (item.state == "merged").then(|| json!({ "oid": item.merge_sha })),
    });
    pull["labels"] = item.labels.iter().map(|name| json!({ "name": name })).collect();
    pull["closingIssuesReferences"] = closes.collect();
    pull["mergedAt"] = json!((item.state == "merged").then_some(item.updated_at));
    (pull["additions"], pull["deletions"], pull["changedFiles"]) =
        (30.into(), 4.into(), item.files.len().into());
    pull["timelineItems"] = timeline::for_graphql(item);
    pull["commits"] = commits.collect();
    pull["files"] = item.files.iter().map(|path| json!({ "path": path })).collect();
    pull["reviewThreads"] =
        item.comments.iter().filter(|comment| comment.reply_to.is_none()).map(thread).collect();
    pull
}

fn comment_json(world: &World, item: &Item, comment: &Comment) -> Value {
    let line = comment.line.unwrap_or(1);
    json!({
        "fullDatabaseId": comment.id.to_string(), "state": if comment.is_draft { "PENDING" } else { "SUBMITTED" },
        "path": comment.path, "line": line, "originalLine": line, "diffHunk": "@@ -1 +1 @@",
        "subjectType": if comment.line.is_some() { "LINE" } else { "FILE" },
        "author": account(comment.author), "body": comment.body,
        "createdAt": item.created_at, "updatedAt": comment.updated_at,
        "url": format!("{}#discussion_r{}", world.page_of(item), comment.id),
        "replyTo": comment.reply_to.map(|first| json!({ "fullDatabaseId": first.to_string() })),
    })
}
