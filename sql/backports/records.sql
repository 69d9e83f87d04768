-- The commits of each fix. A patch id of a lone test or changelog commit says nothing of the fix.
CREATE TEMP TABLE fix_commits AS
SELECT
    m.merge_sha, m.sha, m.ordinal, m.patch_id,
    (m.sha <> m.merge_sha OR f.first_sha IS NOT NULL) AND cardinality(m.parents) < 2 AND (coalesce(m.touches_source, true) OR NOT f.touches_source) AS is_part,
    -- The last commit of a rebase merge does not stand for the others.
    m.sha = m.merge_sha AND f.first_sha IS NULL AS is_whole
FROM fixes f JOIN commits m ON m.merge_sha = f.merge_sha
WHERE m.sha = m.merge_sha OR coalesce(m.touches_source, true) OR NOT f.touches_source;

-- Each commit on a branch that says it copies a commit of a fix, or has the same patch id.
CREATE TEMP TABLE copies AS
WITH
claims AS (
    SELECT f.merge_sha, f.sha AS original, f.is_whole, l.merge_sha AS backport_sha, l.sha, l.evidence
    FROM fix_commits f JOIN links l ON l.target_sha = f.sha
    WHERE l.kind = 'backport_of'
    UNION ALL
    SELECT f.merge_sha, f.sha, f.is_whole, m.merge_sha, m.sha, 'patch_id'
    FROM (
        SELECT merge_sha, sha, is_whole, patch_id FROM fix_commits
        UNION ALL
        SELECT merge_sha, merge_sha AS sha, true, range_patch_id FROM fixes WHERE range_patch_id IS NOT NULL
    ) f
    JOIN commits m ON m.patch_id = f.patch_id
    WHERE m.merge_sha <> f.merge_sha
    UNION ALL
    SELECT f.merge_sha, f.merge_sha AS original, true, o.merge_sha, o.merge_sha AS sha, 'tracker'
    FROM tracker_items t JOIN fixes f ON f.pr_number = t.upstream_pr_number JOIN own_changes o ON o.pr_number = t.number
    WHERE t.is_backport_pr AND o.merge_sha <> f.merge_sha
)
SELECT
    c.merge_sha, o.branch, c.original, c.is_whole, c.backport_sha, c.sha, c.evidence, o.ordinal, o.touches_source,
    array_has_any(o.files, f.files) AS shares_files
FROM claims c JOIN own_changes o ON o.merge_sha = c.backport_sha JOIN fixes f ON f.merge_sha = c.merge_sha;

CREATE TEMP TABLE recorded AS
WITH
backports AS (
    SELECT
        merge_sha, branch,
        bool_or(evidence NOT IN ('patch_id', 'same_subject')) AS is_stated,
        bool_or(evidence NOT IN ('patch_id', 'same_subject', 'title')) AS is_explicit,
        bool_or(shares_files) AS shares_files,
        bool_or(evidence = 'patch_id') AS has_patch_id,
        bool_or(evidence = 'same_subject') AS has_subject,
        bool_or(is_whole AND evidence NOT IN ('partial_trailer', 'same_subject')) AS names_whole,
        bool_or(is_whole AND evidence = 'patch_id') AS is_identical,
        bool_or(evidence = 'partial_trailer') AS says_partial,
        bool_or(touches_source) AS touches_source,
        first_value(backport_sha ORDER BY evidence = 'same_subject', ordinal DESC) AS backport_sha
    FROM copies GROUP BY merge_sha, branch
),
left_out AS (
    SELECT b.merge_sha, b.branch, array_agg(f.sha ORDER BY f.ordinal) AS commits
    FROM backports b
    JOIN fix_commits f ON f.merge_sha = b.merge_sha AND f.is_part
    LEFT JOIN copies c ON c.branch = b.branch AND c.original = f.sha
    WHERE c.sha IS NULL
    GROUP BY b.merge_sha, b.branch
)
SELECT b.*, l.commits AS missing_commits
FROM backports b LEFT JOIN left_out l ON l.merge_sha = b.merge_sha AND l.branch = b.branch;

-- The fixes whose last recorded event on a branch, the trunk included, is a revert.
CREATE TEMP TABLE reverted AS
WITH
carriers AS (
    SELECT merge_sha, sha FROM fix_commits
    UNION SELECT merge_sha, sha FROM copies WHERE evidence <> 'same_subject'
    UNION SELECT merge_sha, backport_sha FROM copies WHERE evidence <> 'same_subject'
),
stated AS (
    SELECT c.merge_sha, l.merge_sha AS event_sha, l.ordinal, l.kind = 'reverts' AS is_revert
    FROM carriers c JOIN links l ON l.target_sha = c.sha
    WHERE l.kind IN ('reverts', 'relands') AND l.merge_sha <> l.target_merge_sha
),
events AS (
    SELECT s.merge_sha, b.branch, s.event_sha, s.ordinal, s.is_revert
    FROM policies b JOIN stated s ON reaches(b.reach, s.ordinal)
    UNION ALL
    SELECT c.merge_sha, c.branch, c.backport_sha, m.ordinal, false
    FROM copies c JOIN commits m ON m.sha = c.sha WHERE c.evidence <> 'same_subject'
),
latest AS (
    SELECT *, row_number() OVER (PARTITION BY merge_sha, branch ORDER BY ordinal DESC, is_revert DESC) AS recency
    FROM events
)
SELECT merge_sha, branch, event_sha AS revert_sha FROM latest WHERE recency = 1 AND is_revert;
