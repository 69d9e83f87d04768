-- The changes that last touched the definitions of a name.
--
-- needs: incomplete_traces, mainline, ranges, symbol_edits, tip, $name, $path, $symbol
-- gives: touches (one row for each change and path that could be listed)
-- gives: skipped (one row if some definition could not be followed to its start)

-- include: shared/tip.sql
-- include: history/symbol.sql
-- include: history/symbol_edits.sql
-- include: history/newest.sql

-- Each definition is traced on its own, so a very common name would be slow, and its history of little use.
SET max_traced_definitions = 20;

CREATE TEMP TABLE refuse_many WITH (role = 'refusal') AS
SELECT
    concat(count(*), ' definitions are named "', $symbol, '"; give --path, or an id such as ', min(id)) AS message,
    'bad_request' AS code
FROM ranges HAVING count(*) > $max_traced_definitions;

CREATE TEMP TABLE touches AS
SELECT
    merge_sha, path, CASE WHEN bool_and(edit = 'added') THEN 'added' ELSE 'modified' END AS status,
    sum(additions) AS additions, sum(deletions) AS deletions
FROM symbol_edits WHERE edit <> 'unread' GROUP BY merge_sha, path
UNION ALL
-- A name that is gone from the tip has no lines to follow, but each hunk records the function that it is in.
SELECT h.merge_sha, h.path, 'modified', sum(h.additions), sum(h.deletions)
FROM mainline l JOIN hunks h ON h.merge_sha = l.merge_sha
WHERE h.symbol = $name AND coalesce(h.path = $path OR starts_with(h.path, concat($path, '/')), true)
    AND (SELECT count(*) FROM ranges) = 0
GROUP BY h.merge_sha, h.path;

CREATE TEMP TABLE skipped WITH (role = 'skipped') AS
SELECT DISTINCT 'older_changes' AS leg, 'trail_lost' AS cause FROM incomplete_traces;

CREATE TEMP TABLE notes WITH (role = 'notes') AS
SELECT
    concat(branch, ' has no definition "', $symbol, '". ', CASE
        WHEN touched > 0 THEN concat('These changes edited something named "', $name, '", and there may be more.')
        ELSE 'The view `definitions` lists them all.'
    END) AS note
FROM tip CROSS JOIN (SELECT count(*) AS touched FROM touches) WHERE (SELECT count(*) FROM ranges) = 0;

-- A search by name alone may miss changes.
CREATE TEMP TABLE epistemic_by_name WITH (role = 'epistemic') AS SELECT 'lower_bound' AS epistemic FROM notes;

-- include: history/rows.sql
