-- Where the branch's history may show each edit: in the file that fits it best, and in its own.
CREATE TEMP TABLE searched AS
WITH
files AS (
    SELECT edit, branch, lineage, symbol_found AND state <> 'present' AS has_symbol FROM at_tip
    UNION ALL
    SELECT n.edit, n.branch, n.lineage, true
    FROM at_tip t JOIN named_places n ON n.edit = t.edit AND n.branch = t.branch WHERE t.is_moved
)
SELECT DISTINCT *, CAST(dense_rank() OVER (ORDER BY edit, lineage, has_symbol) AS BIGINT) AS place
FROM files WHERE $depth = 'history';

CREATE TEMP TABLE branch_hunks AS
WITH
paths AS (
    SELECT DISTINCT s.lineage, coalesce(a.path, s.lineage) AS path
    FROM (SELECT DISTINCT lineage FROM searched) s LEFT JOIN path_aliases a ON a.lineage = s.lineage
),
own_hunks AS (
    SELECT o.ordinal, h.path, h.symbol, h.hunk
    FROM (SELECT DISTINCT merge_sha, ordinal FROM own_changes) o JOIN hunks h ON h.merge_sha = o.merge_sha
)
SELECT CAST(row_number() OVER () AS BIGINT) AS id, *
FROM (SELECT h.ordinal, p.lineage, h.symbol, h.hunk, edit_keys(h.hunk) AS keys FROM paths p JOIN own_hunks h ON h.path = p.path);

-- For each edit and each change of the branch, the share of the edit's phrases that the change
-- makes too, and the share that it undoes.
CREATE TEMP TABLE echoes AS
WITH
fix_phrases AS (
    SELECT p.place, p.lineage, CASE WHEN p.has_symbol THEN e.symbol END AS function, unnest(e.keys) AS key
    FROM edits e JOIN (SELECT DISTINCT place, edit, lineage, has_symbol FROM searched) p ON p.edit = e.edit
),
branch_phrases AS (
    SELECT DISTINCT * FROM (SELECT ordinal, lineage, symbol, unnest(keys) AS key FROM branch_hunks)
),
shared AS (
    SELECT DISTINCT f.place, b.ordinal, f.key, b.key = f.key AS is_same
    FROM fix_phrases f JOIN branch_phrases b ON f.lineage = b.lineage AND abs(f.key) = abs(b.key)
    -- The same words in another function are another edit.
    WHERE coalesce(f.function = b.symbol, true)
),
counts AS (
    SELECT
        place, ordinal, count(*) FILTER (WHERE is_same) AS made, count(*) FILTER (WHERE NOT is_same) AS undone,
        count(*) FILTER (WHERE NOT is_same AND key < 0) AS wrote, bool_or(is_same AND key > 0) AS has_gain
    FROM shared GROUP BY place, ordinal
),
targets AS (
    SELECT s.place, s.branch, e.edit, e.merge_sha, e.size, coalesce(array_max(e.keys) > 0, false) AS gains
    FROM edits e JOIN searched s ON s.edit = e.edit
),
shares AS (
    SELECT t.*, c.ordinal, c.made / t.size AS made, c.undone / t.size AS undone, c.wrote, t.gains AND NOT c.has_gain AS only_removes
    FROM targets t JOIN counts c ON c.place = t.place WHERE greatest(c.made, c.undone) >= 0.2 * t.size
)
SELECT
    s.edit, s.merge_sha, s.branch, o.merge_sha AS change_sha, s.ordinal, max(o.merged_at) AS merged_at,
    max(s.made) AS made, max(s.undone) AS undone, max(s.wrote) AS wrote, bool_and(s.only_removes) AS only_removes
FROM own_changes o JOIN shares s ON s.branch = o.branch AND s.ordinal = o.ordinal
WHERE o.merge_sha <> s.merge_sha
GROUP BY s.edit, s.merge_sha, s.branch, o.merge_sha, s.ordinal;

-- The same words may have been written anywhere in the function. These echoes disagree with the tip.
CREATE TEMP TABLE doubted_echoes AS
SELECT * FROM (
    SELECT x.edit, x.branch, x.ordinal, x.made, t.context, t.exact, x.merged_at >= f.merged_at AND t.state = 'diverged' AS may_be_port
    FROM fixes f JOIN echoes x ON x.merge_sha = f.merge_sha JOIN at_tip t ON t.edit = x.edit AND t.branch = x.branch
    WHERE t.state IN ('absent', 'diverged')
)
WHERE made >= CASE WHEN may_be_port THEN 0.2 ELSE 0.4 END;

-- What the likest hunks of each such change show of the edit.
CREATE TEMP TABLE shown AS
WITH
sought AS (
    SELECT d.edit, d.ordinal, unnest(e.keys) AS key
    FROM (SELECT DISTINCT edit, ordinal FROM doubted_echoes) d JOIN edits e ON e.edit = d.edit
),
phrases AS (
    SELECT b.id, b.ordinal, unnest(b.keys) AS key
    FROM (SELECT DISTINCT ordinal FROM doubted_echoes) d JOIN branch_hunks b ON b.ordinal = d.ordinal
),
ranked AS (
    SELECT s.edit, s.ordinal, p.id, rank() OVER (PARTITION BY s.edit, s.ordinal ORDER BY count(*) DESC) AS likeness
    FROM sought s JOIN phrases p ON p.ordinal = s.ordinal AND p.key = s.key
    GROUP BY s.edit, s.ordinal, p.id
)
SELECT r.edit, r.ordinal, b.lineage, hunk_presence(e.hunk, hunk_lines(b.hunk, 'after')) AS found
FROM (SELECT * FROM ranked WHERE likeness <= 2) r JOIN edits e ON e.edit = r.edit JOIN branch_hunks b ON b.id = r.id;

-- An echo is anchored if the change's own hunk shows the edit in as much of its context as the tip has.
CREATE TEMP TABLE anchored AS
SELECT DISTINCT d.edit, d.branch
FROM shown w
JOIN doubted_echoes d ON d.edit = w.edit AND d.ordinal = w.ordinal
JOIN searched s ON s.edit = d.edit AND s.branch = d.branch AND s.lineage = w.lineage
WHERE found['context'] >= 0.9 * context AND (found['exact'] OR NOT exact)
    AND (found['state'] = 'present' OR (found['state'] = 'diverged' AND found['removed'] <= 0.35
        AND CASE WHEN may_be_port THEN coalesce(found['added'] >= 0.25, true) ELSE found['added'] >= 0.5 END));
