-- What the branches' own changes did to the files in question, phrase by phrase.
CREATE TEMP TABLE branch_phrases AS
WITH
paths AS (
    SELECT DISTINCT t.lineage, coalesce(a.path, t.lineage) AS path
    FROM (SELECT DISTINCT lineage FROM at_tip WHERE $depth = 'history') t
    LEFT JOIN path_aliases a ON a.lineage = t.lineage
),
own_hunks AS (
    SELECT h.* FROM (SELECT DISTINCT merge_sha FROM own_changes) o JOIN hunks h ON h.merge_sha = o.merge_sha
)
SELECT h.merge_sha, p.lineage, h.symbol, unnest(edit_keys(h.hunk)) AS key
FROM paths p JOIN own_hunks h ON h.path = p.path;

-- For each edit and each change of the branch, the share of the edit that the change makes, and
-- the share that it undoes.
CREATE TEMP TABLE echoes AS
WITH
places AS (SELECT DISTINCT edit, lineage, symbol_found FROM at_tip),
fix_phrases AS (
    SELECT e.edit, e.merge_sha, e.symbol, e.size, p.lineage, p.symbol_found, unnest(e.keys) AS key
    FROM places p JOIN edits e ON e.edit = p.edit
    WHERE p.lineage IN (SELECT lineage FROM branch_phrases)
),
shared AS (
    SELECT DISTINCT
        f.edit, f.lineage, f.size, f.key, b.merge_sha AS change_sha, b.key = f.key AS is_same,
        coalesce(f.symbol_found, false) AS symbol_found,
        -- The same words in another function are another edit.
        NOT coalesce(f.symbol_found AND f.symbol <> b.symbol, false) AS is_in_place
    FROM branch_phrases b JOIN fix_phrases f ON f.lineage = b.lineage AND abs(f.key) = abs(b.key)
    WHERE b.merge_sha <> f.merge_sha
),
shares AS (
    SELECT
        edit, lineage, symbol_found, change_sha,
        count(*) FILTER (WHERE is_same AND is_in_place) / max(size) AS made,
        count(*) FILTER (WHERE NOT is_same AND is_in_place) / max(size) AS undone,
        count(*) FILTER (WHERE NOT is_same AND is_in_place AND key < 0) AS wrote
    FROM shared GROUP BY edit, lineage, symbol_found, change_sha
)
SELECT t.edit, t.merge_sha, t.branch, s.change_sha, o.ordinal, s.made, s.undone, s.wrote
FROM (SELECT * FROM shares WHERE made >= 0.2 OR undone >= 0.2) s
JOIN at_tip t ON t.edit = s.edit AND t.lineage = s.lineage AND coalesce(t.symbol_found, false) = s.symbol_found
JOIN own_changes o ON o.branch = t.branch AND o.merge_sha = s.change_sha;

-- For an edit whose old lines the branch lacks: the later change of the trunk that wrote them.
CREATE TEMP TABLE origins AS
WITH
doubtful AS (
    SELECT t.edit, t.branch, c.fork_ordinal, c.ordinal
    FROM cases c JOIN at_tip t ON t.merge_sha = c.merge_sha AND t.branch = c.branch
    WHERE $depth = 'history' AND NOT c.is_ancestor AND NOT t.exact AND t.state IN ('diverged', 'absent') AND t.removed < 0.5
),
lost AS (
    SELECT edit, path, -key AS key, count(*) OVER (PARTITION BY edit) AS phrases
    FROM (SELECT edit, path, unnest(keys) AS key FROM edits WHERE edit IN (SELECT edit FROM doubtful))
    WHERE key < 0
),
written AS (
    SELECT h.merge_sha, h.path, unnest(edit_keys(h.hunk)) AS key
    FROM (SELECT DISTINCT path FROM lost) p JOIN hunks h ON h.path = p.path
    WHERE h.class = 'source'
),
writers AS (
    SELECT l.edit, w.merge_sha, count(DISTINCT l.key) / CAST(max(l.phrases) AS DOUBLE) AS share
    FROM lost l JOIN written w ON w.path = l.path AND w.key = l.key
    GROUP BY l.edit, w.merge_sha
)
SELECT d.edit, d.branch, first_value(w.merge_sha ORDER BY w.share DESC, c.ordinal DESC) AS introduced_by
FROM doubtful d
JOIN writers w ON w.edit = d.edit AND w.share >= 0.6
JOIN pr_history c ON c.merge_sha = w.merge_sha AND c.ordinal > d.fork_ordinal AND c.ordinal < d.ordinal
GROUP BY d.edit, d.branch;
