-- Compares each edit with the branch's own changes, phrase by phrase, to find those that applied or reverted it.
-- The stages have rows only at depth `history`.
--
-- needs: fixes, candidates, edits, branch_changes, path_locations, tip_presence, $depth, $idle
-- gives: history_locations (one row for each edit, branch and file whose history is searched)
-- gives: branch_hunks (one row for each hunk of a branch's own changes in those files)
-- gives: edit_matches (one row for each edit, branch and change that applies or reverts some of the edit)

-- A change matches an edit if it applies or reverts this share of the edit's phrases. Less is taken for chance.
SET min_match_share = 0.2;

-- A change that applies this share of an edit is a copy of it. The rest allows for adapting it to the branch.
SET copied_share = 0.6;

-- A change that reverts this share of an edit is a revert of it. A revert needs little adapting, so the bar is higher.
SET reverted_share = 0.8;

-- A port may have to edit another function than the fix does, and may land this long before it. An earlier edit of
-- another function is that function's own.
SET port_lead = INTERVAL '14 days';

-- The file that fits the edit best, and also the edit's own file if the code has moved.
CREATE TEMP TABLE history_locations AS
WITH
locations AS (
    SELECT edit, branch, lineage, symbol_found AND state <> 'present' AS must_match_symbol FROM tip_presence
    UNION ALL
    SELECT p.edit, p.branch, p.lineage, true
    FROM tip_presence t JOIN path_locations p ON p.edit = t.edit AND p.branch = t.branch WHERE t.is_moved
)
-- Branches with the same `location` share one comparison.
SELECT DISTINCT *, CAST(dense_rank() OVER (ORDER BY edit, lineage, must_match_symbol) AS BIGINT) AS location
FROM locations WHERE $depth = 'history';

CREATE TEMP TABLE branch_hunks AS
WITH
paths AS (
    SELECT DISTINCT l.lineage, coalesce(a.path, l.lineage) AS path
    FROM (SELECT DISTINCT lineage FROM history_locations) l LEFT JOIN path_aliases a ON a.lineage = l.lineage
),
all_branch_hunks AS (
    SELECT o.ordinal, h.path, h.symbol, h.hunk
    FROM (SELECT DISTINCT merge_sha, ordinal FROM branch_changes) o JOIN hunks h ON h.merge_sha = o.merge_sha
)
SELECT CAST(row_number() OVER () AS BIGINT) AS id, *
FROM (
    SELECT h.ordinal, p.lineage, h.symbol, h.hunk, edit_keys(h.hunk) AS keys
    FROM paths p JOIN all_branch_hunks h ON h.path = p.path
);

CREATE TEMP TABLE edit_matches AS
WITH
fix_phrases AS (
    SELECT l.location, l.lineage, l.must_match_symbol, e.symbol, unnest(e.keys) AS key
    FROM edits e
    JOIN (SELECT DISTINCT location, edit, lineage, must_match_symbol FROM history_locations) l ON l.edit = e.edit
),
branch_phrases AS (
    SELECT DISTINCT * FROM (SELECT ordinal, lineage, symbol, unnest(keys) AS key FROM branch_hunks)
),
-- An equal key means that the change does the same to a phrase as the edit, and a negated key the opposite.
common_phrases AS (
    SELECT f.location, b.ordinal, f.key, b.key = f.key AS is_same,
        bool_or(coalesce(f.symbol = b.symbol, true)) AS is_in_symbol
    FROM fix_phrases f JOIN branch_phrases b ON f.lineage = b.lineage AND abs(f.key) = abs(b.key)
    -- The same words in another function are another edit.
    WHERE NOT f.must_match_symbol OR coalesce(f.symbol = b.symbol, true)
    GROUP BY 1, 2, 3, 4
),
counts AS (
    SELECT
        location, ordinal,
        count(*) FILTER (WHERE is_same) AS phrases_applied,
        count(*) FILTER (WHERE is_same AND is_in_symbol) AS phrases_in_symbol,
        count(*) FILTER (WHERE NOT is_same) AS phrases_reverted,
        -- The change added these phrases, and the edit removes them.
        count(*) FILTER (WHERE NOT is_same AND key < 0) AS old_phrases_written,
        bool_or(is_same AND key > 0) AS adds_same_phrase
    FROM common_phrases GROUP BY location, ordinal
),
located_edits AS (
    SELECT l.location, l.branch, e.edit, e.merge_sha, e.size, coalesce(array_max(e.keys) > 0, false) AS adds_phrases
    FROM edits e JOIN history_locations l ON l.edit = e.edit
),
shares AS (
    SELECT
        e.*, c.ordinal, c.phrases_applied / e.size AS share_applied, c.phrases_reverted / e.size AS share_reverted,
        c.phrases_in_symbol / e.size AS share_in_symbol, c.old_phrases_written,
        e.adds_phrases AND NOT c.adds_same_phrase AS only_removes
    FROM located_edits e JOIN counts c ON c.location = e.location
    WHERE greatest(c.phrases_applied, c.phrases_reverted) >= $min_match_share * e.size
)
SELECT
    s.edit, s.merge_sha, s.branch, o.merge_sha AS change_sha, s.ordinal, max(o.merged_at) AS merged_at,
    max(CASE
        WHEN NOT f.is_from_trunk OR o.merged_at >= f.merged_at - $port_lead THEN s.share_applied
        WHEN o.merged_at >= f.merged_at - $idle THEN s.share_in_symbol
        -- A change from long before the fix is no copy of it.
        ELSE 0
    END) AS share_applied,
    max(s.share_reverted) AS share_reverted,
    max(s.old_phrases_written) AS old_phrases_written, bool_and(s.only_removes) AS only_removes
FROM branch_changes o JOIN shares s ON s.branch = o.branch AND s.ordinal = o.ordinal
JOIN fixes f ON f.merge_sha = s.merge_sha
JOIN candidates c ON c.merge_sha = s.merge_sha AND c.branch = s.branch
WHERE o.merge_sha <> s.merge_sha AND o.ordinal > c.history_start
GROUP BY s.edit, s.merge_sha, s.branch, o.merge_sha, s.ordinal;
