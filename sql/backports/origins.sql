-- For an edit whose old lines the branch lacks: the later change of the trunk that wrote them. If
-- the words that the fix takes out are there all the same, or it takes out none and other words
-- stand in their place, the branch has an older form of the bug.
CREATE TEMP TABLE origins AS
WITH
doubtful AS (
    SELECT t.edit, t.branch, c.fork_ordinal, c.ordinal
    FROM cases c JOIN at_tip t ON t.merge_sha = c.merge_sha AND t.branch = c.branch
    WHERE $depth = 'history' AND NOT c.is_ancestor AND NOT t.exact AND t.state IN ('diverged', 'absent')
        AND t.removed < 0.5 AND (t.context < 0.5 OR coalesce(t.words < 1, t.other_words = 0))
),
lost AS (
    SELECT edit, path, -key AS key, count(*) OVER (PARTITION BY edit) AS phrases
    FROM (SELECT e.edit, e.path, unnest(e.keys) AS key FROM (SELECT DISTINCT edit FROM doubtful) d JOIN edits e ON e.edit = d.edit)
    WHERE key < 0
),
written AS (
    SELECT h.merge_sha, h.path, unnest(edit_keys(h.hunk)) AS key
    FROM (SELECT DISTINCT path FROM lost) p JOIN hunks h ON h.path = p.path
    WHERE h.class = 'source' AND h.merged_at >= (SELECT min(forked_at) FROM branches WHERE branch IN (SELECT branch FROM doubtful))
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
