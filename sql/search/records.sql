-- The tracker records of each listed hit: what it is or belongs to, and then the issues that it closes or mentions.
--
-- needs: closings, issues, listed, pull_records
-- gives: asked_changes (one row for each change that a listed hit is, or is a comment on)
-- gives: hit_records (one row for each hit that has a record)

-- include: search/hits.sql

CREATE TEMP TABLE asked_changes AS
SELECT c.merge_sha, c.pr_number, c.title, c.body, c.linked_issues
FROM listed l RIGHT SEMI JOIN pr_history c ON c.merge_sha = l.merge_sha;

-- include: shared/closings.sql

CREATE TEMP TABLE hit_records AS
WITH
own_pulls AS (
    SELECT l.id, CASE WHEN l.kind = 'comment' THEN 'belongs_to' ELSE 'is' END AS relation, p.*
    FROM listed l JOIN pull_records p ON p.key = l.key WHERE l.kind <> 'issue'
),
issue_links AS (
    SELECT id, key, min(strength) AS strength FROM (
        SELECT id, key, 1 AS strength FROM listed WHERE kind = 'issue'
        UNION ALL
        SELECT l.id, c.key, CASE WHEN c.is_mention THEN 3 ELSE 2 END FROM listed l JOIN closings c ON c.merge_sha = l.merge_sha
        UNION ALL
        SELECT id, unnest(fixes), 2 FROM own_pulls
    )
    GROUP BY id, key
),
related AS (
    SELECT id, 0 AS strength, relation, 'pr' AS kind, tracker, key, title, state, status, labels, fix_versions, url FROM own_pulls
    UNION ALL
    SELECT
        k.id, k.strength, CASE k.strength WHEN 1 THEN 'is' WHEN 2 THEN 'closes' ELSE 'mentions' END, 'issue', i.tracker,
        k.key, i.title, i.state, coalesce(t.status, i.state), i.labels, i.fix_versions, i.url
    FROM issue_links k LEFT JOIN issues i ON i.key = k.key
    LEFT JOIN (SELECT tracker, upper(key) AS key, status FROM tracker_items WHERE kind = 'issue') t
        ON t.tracker = i.tracker AND t.key = i.key
)
SELECT id,
    array_agg(
        named_struct(
            'relation', relation, 'kind', kind, 'tracker', tracker, 'key', key, 'title', title, 'state', state,
            'status', status, 'labels', labels, 'fix_versions', fix_versions, 'url', url
        )
        ORDER BY strength, key, tracker
    ) AS records
FROM related GROUP BY id;
