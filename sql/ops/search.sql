-- The changes, issues, pull requests and comments that have the words of a query, the best first.
--
-- needs: hit_records, listed, listed_names, passing, snippets, sought, term_weights, $synced_at, $wants_comments, $wants_issues
-- needs: $wants_pulls
-- gives: listed_changes (one row for each change that is listed)
-- gives: result (one row for each hit)

-- include: search/hits.sql
-- include: search/snippets.sql
-- include: search/records.sql

-- If GitHub was last read this long before the newest commit, issues and comments are probably missing.
SET max_sync_lag = INTERVAL '1 day';

CREATE TEMP TABLE listed_changes AS SELECT merge_sha FROM listed WHERE kind = 'change';

-- include: shared/change_names.sql (changes = listed_changes, to = listed_names)

CREATE TEMP TABLE epistemic WITH (role = 'epistemic') AS SELECT 'heuristic' AS epistemic;

CREATE TEMP TABLE skipped WITH (role = 'skipped') AS
WITH
sources AS (
    SELECT 'issues' AS leg, 'issue' AS kind WHERE $wants_issues
    UNION ALL
    SELECT 'open_pull_requests', 'pr' WHERE $wants_pulls
    UNION ALL
    SELECT 'review_comments', 'comment' WHERE $wants_comments
)
SELECT s.leg, 'no_forge_data' AS cause
FROM (SELECT DISTINCT kind FROM tracker_items) t RIGHT ANTI JOIN sources s ON s.kind = t.kind
WHERE $synced_at IS NULL AND (SELECT count(*) FROM gh_items) = 0
UNION ALL
SELECT s.leg, 'forge_stale' FROM sources s CROSS JOIN (SELECT max(as_of) AS as_of FROM branches)
WHERE $synced_at < as_of - $max_sync_lag
UNION ALL
SELECT 'changes_of_the_trunk', 'trunk_not_readable'
FROM (SELECT count(*) AS known, count(*) FILTER (WHERE is_trunk) AS trunks FROM branches) WHERE trunks = 0 AND known > 0;

CREATE TEMP TABLE notes WITH (role = 'notes') AS
SELECT
    CASE
        WHEN hits > 0 THEN concat('The best ', shown, ' of ', hits, ' hits are listed.')
        WHEN known_terms = 0 THEN 'Nothing has any of these words.'
        ELSE 'Some texts have some of these words, but none passes the filters.'
    END AS note
FROM (SELECT count(*) AS hits FROM passing)
CROSS JOIN (SELECT count(*) AS shown FROM listed)
CROSS JOIN (SELECT count(*) AS known_terms FROM term_weights)
WHERE hits = 0 OR hits > shown
UNION ALL
-- Every advisory has the word "CVE", so the hits would hide that none has the one that was asked for.
SELECT concat('Nothing has "', s.text, '"; the hits have only other words of the query.')
FROM term_weights w RIGHT ANTI JOIN sought s ON s.term = w.term
WHERE s.kind = 'code' AND (SELECT count(*) FROM listed) > 0;

SELECT
    l.rank, l.score, l.kind, l.key, l.title, s.snippet, l.author, l.date, l.state, l.labels, l.branch, l.backported_to,
    l.path, l.pr_number, l.merge_sha, coalesce(l.url, n.url, r.records[1]['url']) AS url, r.records
FROM listed l
LEFT JOIN snippets s ON s.id = l.id
LEFT JOIN listed_names n ON n.merge_sha = l.id
LEFT JOIN hit_records r ON r.id = l.id
ORDER BY l.rank;
