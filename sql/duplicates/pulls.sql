-- What a draft is compared with: the merged changes of `tip`, and the open and lately closed pull requests to it.
--
-- Nothing here reads the draft, so a server reuses these stages from one question to the next.
--
-- needs: tip, $assumed_unrelated_items, $closed_window
-- gives: pulls (one row for each change or pull request; `id` counts back from the newest)
-- gives: corpus (one row: the number of pulls, and the rarity of a word that only one has)

-- include: duplicates/rarity.sql

-- Rarities are divided by that of the rarest word. Assuming this many pulls keeps them low in a short history.
SET min_corpus_size = 1000;

CREATE TEMP TABLE pulls AS
WITH
-- The same changes as `mainline` in shared/tip.sql, which lacks the columns that are needed here.
merged AS (
    SELECT c.* FROM tip t JOIN pr_history c ON reaches(t.reach, c.ordinal) WHERE c.branch = t.branch OR NOT t.is_trunk
),
-- The pull requests that git's history does not have. A tracker's record counts only if GitHub has none.
records AS (
    SELECT
        'github' AS tracker, CAST(number AS VARCHAR) AS key, number, state, title, base_branch, head_sha, files,
        is_files_cut, CAST(linked_issues AS VARCHAR[]) AS issues, coalesce(closed_at, updated_at) AS at, url
    FROM (SELECT pr_number FROM pr_history) c RIGHT ANTI JOIN (SELECT * FROM gh_items WHERE kind = 'pr') i
        ON i.number = c.pr_number AND i.state = 'merged'
    UNION ALL
    SELECT
        r.tracker, upper(r.key), r.number, r.state, r.title, r.base_branch, NULL, r.files,
        false, r.fixes, coalesce(r.closed_at, r.created_at), r.url
    FROM (SELECT * FROM tracker_items WHERE kind = 'pr') r
    LEFT ANTI JOIN (
        SELECT pr_number AS number FROM pr_history UNION ALL SELECT number FROM gh_items WHERE kind = 'pr'
    ) k ON k.number = r.number
),
all_pulls AS (
    SELECT
        merge_sha, year, NULL AS tracker, NULL AS key, pr_number, 'merged' AS state, title, NULL AS head_sha, files,
        diff_read = 'none' AS is_files_cut, NULL AS issues, merged_at AS at, ordinal, NULL AS url
    FROM merged
    UNION ALL
    SELECT
        NULL, NULL, r.tracker, r.key, r.number, r.state, r.title, r.head_sha, r.files,
        r.is_files_cut OR r.files IS NULL, r.issues, r.at, r.number AS ordinal, r.url
    FROM (SELECT array_agg(branch) AS names FROM branches) n CROSS JOIN records r LEFT JOIN tip t ON true
    WHERE (coalesce(r.base_branch = t.branch, true) OR branch_for(r.base_branch, n.names) = t.branch)
        AND (r.state <> 'closed' OR coalesce(r.at >= t.as_of - $closed_window, true))
)
SELECT CAST(row_number() OVER (ORDER BY at DESC, ordinal DESC) AS BIGINT) AS id, * EXCLUDE (ordinal) FROM all_pulls;

CREATE TEMP TABLE corpus AS
SELECT count(*) + $assumed_unrelated_items AS size, rarity(1, greatest(count(*), $min_corpus_size)) AS rarest
FROM pulls;
