-- Explains why a branch lacks the lines that an edit removes: the fix's own branch wrote them after the fork.
--
-- needs: policies, fixes, candidates, edits, tip_presence, $depth
-- gives: origins (one row for each such edit and branch, with that change; only at depth `history`)

-- A branch lacks the old lines if less than this share of them is there.
SET old_lines_share = 0.5;

-- With this share of the hunk's context, the place is taken to be the right one, so the words there matter.
SET same_place_context = 0.5;

-- A change introduced the old lines if it wrote this share of their phrases. Later changes may have written the rest.
SET introduced_share = 0.6;

CREATE TEMP TABLE without_old_lines AS
SELECT
    t.edit, t.branch, c.fork_ordinal, c.ordinal, f.source_branch,
    CASE WHEN b.is_trunk THEN source.cut_at WHEN f.is_from_upstream THEN least(source.cut_at, b.forked_at) ELSE b.forked_at END
        AS since,
    -- A fix that was made on a branch may also repair what that branch inherited from the trunk.
    CASE WHEN NOT b.is_trunk AND NOT f.is_from_trunk THEN f.source_fork_ordinal END AS last_inherited
FROM (SELECT branch, cut_at FROM policies) source JOIN fixes f ON f.source_branch = source.branch
JOIN ((SELECT branch, is_trunk, forked_at FROM policies) b JOIN candidates c ON c.branch = b.branch)
    ON c.merge_sha = f.merge_sha
JOIN tip_presence t ON t.merge_sha = c.merge_sha AND t.branch = c.branch
WHERE $depth = 'history' AND NOT c.is_ancestor AND NOT t.exact AND t.state IN ('diverged', 'absent')
    AND t.removed < $old_lines_share
    -- The branch has an older form of the bug, and is left out, if the place has all the words that the fix
    -- removes, or if the fix removes none and the place has other words.
    AND (t.context < $same_place_context OR coalesce(t.words < 1, t.other_words = 0));

CREATE TEMP TABLE origins AS
WITH
removed_phrases AS (
    SELECT edit, path, -key AS key, count(*) OVER (PARTITION BY edit) AS phrases
    FROM (
        SELECT e.edit, e.path, unnest(e.keys) AS key
        FROM (SELECT DISTINCT edit FROM without_old_lines) w JOIN edits e ON e.edit = w.edit
    )
    WHERE key < 0
),
written_phrases AS (
    SELECT h.merge_sha, h.path, unnest(edit_keys(h.hunk)) AS key
    FROM (SELECT DISTINCT path FROM removed_phrases) p JOIN hunks h ON h.path = p.path
    WHERE h.class = 'source' AND h.merged_at >= (SELECT min(since) FROM without_old_lines)
),
writers AS (
    SELECT r.edit, w.merge_sha, count(DISTINCT r.key) / CAST(max(r.phrases) AS DOUBLE) AS share
    FROM removed_phrases r JOIN written_phrases w ON w.path = r.path AND w.key = r.key
    GROUP BY r.edit, w.merge_sha
)
SELECT e.edit, e.branch, first_value(w.merge_sha ORDER BY w.share DESC, c.ordinal DESC) AS introduced_by
FROM without_old_lines e
JOIN writers w ON w.edit = e.edit AND w.share >= $introduced_share
JOIN pr_history c ON c.merge_sha = w.merge_sha AND c.ordinal > e.fork_ordinal AND c.ordinal < e.ordinal
WHERE c.merged_at >= e.since AND (c.branch = e.source_branch OR c.ordinal <= e.last_inherited)
GROUP BY e.edit, e.branch;
