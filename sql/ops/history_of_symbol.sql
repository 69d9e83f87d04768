-- The changes that last touched the definitions of a name.

-- include: shared/tip.sql
-- include: history/symbol.sql

CREATE TEMP TABLE refuse_many AS
SELECT concat(count(*), ' definitions are named "', $symbol, '"; give --path, or an id such as ', min(id)) AS message
FROM ranges HAVING count(*) > 20;

-- include: history/trace.sql

-- A name that is gone from the tip has no lines to follow, but hunks say what they were in.
CREATE TEMP TABLE touches AS
SELECT merge_sha, path, CASE WHEN bool_and(edit = 'added') THEN 'added' ELSE 'modified' END AS status, sum(additions) AS additions, sum(deletions) AS deletions
FROM steps WHERE edit <> 'unread' GROUP BY merge_sha, path
UNION ALL
SELECT h.merge_sha, h.path, 'modified', sum(h.additions), sum(h.deletions)
FROM line l JOIN hunks h ON h.merge_sha = l.merge_sha
WHERE h.symbol = $name AND coalesce(h.path = $path OR starts_with(h.path, concat($path, '/')), true) AND (SELECT count(*) FROM ranges) = 0
GROUP BY h.merge_sha, h.path;

CREATE TEMP TABLE skipped AS SELECT DISTINCT 'older_changes' AS leg, 'trail_lost' AS cause FROM lost_trails;

CREATE TEMP TABLE notes AS
SELECT
    concat(branch, ' has no definition "', $symbol, '". ', CASE
        WHEN touched > 0 THEN concat('These changes edited something named "', $name, '", and there may be more.')
        ELSE 'The view `definitions` lists them all.'
    END) AS note
FROM tip CROSS JOIN (SELECT count(*) AS touched FROM touches) WHERE (SELECT count(*) FROM ranges) = 0;

CREATE TEMP TABLE epistemic_by_name AS SELECT 'lower_bound' AS epistemic FROM notes;

-- include: history/rows.sql
