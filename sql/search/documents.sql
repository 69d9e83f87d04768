-- What can be found: changes, issues, pull requests that are no change, and comments.
--
-- Nothing here reads the query, so a server reuses these stages from one search to the next.
--
-- needs: issues, $forge_precedence, $has_terms, $stemmed_body_characters, $wants_bots, $wants_changes, $wants_comments
-- needs: $wants_issues, $wants_pulls
-- gives: pull_records (one row for each record that GitHub or a tracker has of a pull request; the best has `preference` 1)
-- gives: comments (one row for each review or comment that has a text)
-- gives: documents (one row for each thing that can be found; a comment has the facts of its pull request)
-- gives: document_terms (one row for each `id` and text of it; `weight` says what an occurrence there counts)

-- include: shared/issues.sql
-- include: shared/constants/stemmed_body.sql

-- What an occurrence counts outside a title or a description. A file's name says little, and the commits of a change
-- repeat its title.
SET file_name_weight = 0.5;
SET commit_weight = 0.5;

CREATE TEMP TABLE pull_records AS
SELECT *, row_number() OVER (PARTITION BY coalesce(CAST(number AS VARCHAR), key) ORDER BY tracker <> 'github', precedence) AS preference
FROM (
    SELECT
        'github' AS tracker, $forge_precedence AS precedence, CAST(number AS VARCHAR) AS key, number, title, state,
        state AS status, author, labels, CAST(NULL AS VARCHAR[]) AS fix_versions, CAST(linked_issues AS VARCHAR[]) AS fixes,
        base_branch, files, created_at, url
    FROM gh_items WHERE kind = 'pr'
    UNION ALL
    SELECT
        tracker, precedence, upper(key), number, title, state, status, NULL, labels, fix_versions, fixes, base_branch, files,
        coalesce(created_at, closed_at), url
    FROM tracker_items WHERE kind = 'pr'
);

CREATE TEMP TABLE comments AS
SELECT * FROM (
    SELECT concat('inline ', id) AS id, pr_number, author, is_bot, path, body, created_at, url FROM pr_reviews
    UNION ALL
    SELECT concat('review ', id), pr_number, author, is_bot, NULL, body, submitted_at, url FROM gh_reviews
    UNION ALL
    SELECT concat('comment ', id), pr_number, author, is_bot, NULL, body, created_at, url FROM gh_comments
)
WHERE $wants_comments AND body <> '' AND ($wants_bots OR NOT is_bot);

-- The change that each pull request became.
CREATE TEMP TABLE pull_changes AS
SELECT pr_number, merge_sha, title, files, branch FROM pr_history WHERE pr_number IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY pr_number ORDER BY ordinal) = 1;

CREATE TEMP TABLE documents AS
SELECT
    merge_sha AS id, 'change' AS kind, CAST(NULL AS VARCHAR) AS tracker, CAST(pr_number AS VARCHAR) AS key, pr_number,
    merge_sha, title, 'merged' AS state, author, concat_ws(' ', author, author_email, author_login) AS author_names,
    CASE WHEN t.labels IS NULL THEN c.labels ELSE array_union(c.labels, t.labels) END AS labels,
    branch, CAST(NULL AS VARCHAR) AS path, files, merged_at AS date, CAST(NULL AS VARCHAR) AS url
FROM (
    SELECT number, first_value(labels ORDER BY precedence) AS labels FROM tracker_items WHERE kind = 'pr' GROUP BY number
) t RIGHT JOIN pr_history c ON c.pr_number = t.number
WHERE $wants_changes
UNION ALL
SELECT
    concat('issue ', i.key), 'issue', i.tracker, i.key, NULL AS pr_number, NULL AS merge_sha, i.title, i.state, o.author,
    o.author AS author_names, i.labels, NULL AS branch, NULL AS path, NULL AS files, coalesce(o.created_at, i.closed_at), i.url
FROM issues i LEFT JOIN (
    SELECT 'github' AS tracker, CAST(number AS VARCHAR) AS key, author, created_at FROM gh_items WHERE kind = 'issue'
    UNION ALL
    SELECT tracker, upper(key), NULL, created_at FROM tracker_items WHERE kind = 'issue'
) o ON o.tracker = i.tracker AND o.key = i.key
WHERE $wants_issues
UNION ALL
SELECT
    concat('pr ', p.key), 'pr', p.tracker, p.key, p.number, NULL AS merge_sha, p.title, p.state, p.author,
    p.author AS author_names, p.labels, p.base_branch, NULL AS path, p.files, p.created_at, p.url
FROM pull_changes c RIGHT ANTI JOIN pull_records p ON p.number = c.pr_number
WHERE $wants_pulls AND p.preference = 1
UNION ALL
SELECT
    m.id, 'comment', NULL, CAST(m.pr_number AS VARCHAR), m.pr_number, c.merge_sha, coalesce(p.title, c.title), p.state,
    m.author, m.author AS author_names, p.labels, coalesce(c.branch, p.base_branch), m.path,
    CASE WHEN m.path IS NULL THEN coalesce(c.files, p.files) END, m.created_at, m.url
FROM comments m
LEFT JOIN (SELECT * FROM pull_records WHERE preference = 1) p ON p.number = m.pr_number
LEFT JOIN pull_changes c ON c.pr_number = m.pr_number
WHERE $wants_comments;

-- Comments have no stored terms.
CREATE TEMP TABLE comment_terms AS
SELECT id, search_terms(left(body, $stemmed_body_characters)) AS terms FROM comments;

CREATE TEMP TABLE document_terms AS
WITH
described AS (
    SELECT merge_sha AS id, title_terms, body_terms, name_terms FROM change_terms WHERE $has_terms AND $wants_changes
    UNION ALL
    SELECT d.id, t.title_terms, t.body_terms, t.name_terms
    FROM (SELECT * FROM documents WHERE tracker IS NOT NULL) d
    JOIN item_terms t ON t.tracker = d.tracker AND t.kind = d.kind AND t.key = d.key
    WHERE $has_terms
    UNION ALL
    -- A lake that an earlier release wrote has no stored terms until its next ingest.
    SELECT d.id, search_terms(d.title), search_terms(left(b.body, $stemmed_body_characters)), name_terms(d.files)
    FROM documents d JOIN (
        SELECT merge_sha AS id, body FROM pr_history
        UNION ALL
        SELECT concat('issue ', key), body FROM issues
        UNION ALL
        SELECT concat('pr ', number), body FROM gh_items WHERE kind = 'pr'
        UNION ALL
        SELECT concat('pr ', upper(key)), body FROM tracker_items WHERE kind = 'pr'
    ) b ON b.id = d.id
    WHERE NOT $has_terms
),
messages AS (
    SELECT merge_sha, terms FROM commit_terms WHERE $has_terms AND $wants_changes
    UNION ALL
    SELECT merge_sha, search_terms(left(message, $stemmed_body_characters))
    FROM commits WHERE NOT $has_terms AND $wants_changes AND sha <> merge_sha
)
SELECT
    id, unnest(['title', 'body', 'files']) AS field, unnest([1.0, 1.0, $file_name_weight]) AS weight,
    unnest([title_terms, body_terms, name_terms]) AS terms
FROM described
UNION ALL
-- The messages of a change are one text, so that a merge of a thousand commits, which has any word, counts as long.
SELECT merge_sha, 'body', $commit_weight, string_agg(terms, ' . ') FROM messages GROUP BY merge_sha
UNION ALL
SELECT id, 'body', 1.0, terms FROM comment_terms;
