-- Treats `draft_issue` as the draft of a pull request to the trunk, to find those that may already address it.
--
-- It gives the stages of duplicates/draft.sql that the comparison reads.
--
-- needs: draft_issue, verdict, $issue
-- gives: tip (the trunk, or no row)
-- gives: draft (one row, or none if the issue is a duplicate)
-- gives: draft_issues (the issue's own key, if it is filed)
-- gives: draft_hunks (no row: an issue has no diff)
-- gives: draft_commits (no row: an issue has no commits)

-- A path in the text that fits more files than this is too vague to count.
SET max_files_per_path = 2;
-- The longest title that `pr-check` accepts.
SET max_title_characters = 2000;

CREATE TEMP TABLE tip AS SELECT branch, version, reach, tip_sha, tip_at, as_of, is_trunk FROM branches WHERE is_trunk;

CREATE TEMP TABLE draft AS
WITH
written_paths AS (
    SELECT DISTINCT r['path'] AS path FROM (SELECT unnest(code_references(text)) AS r FROM draft_issue)
    WHERE r['path'] IS NOT NULL
),
named_files AS (
    SELECT f.path
    FROM written_paths w
    JOIN (SELECT f.path FROM tip t JOIN files f ON f.branch = t.branch) f
        ON split_part(f.path, '/', -1) = split_part(w.path, '/', -1)
    WHERE ends_with(concat('/', w.path), concat('/', f.path)) OR ends_with(f.path, concat('/', w.path))
    QUALIFY count(*) OVER (PARTITION BY w.path) <= $max_files_per_path
)
SELECT
    left(split_part(text, chr(10), 1), $max_title_characters) AS title, '' AS symbols, paths,
    CAST(NULL AS BIGINT) AS pr_number, false AS is_for_other_branch
FROM draft_issue CROSS JOIN (SELECT array_agg(DISTINCT path) AS paths FROM named_files) CROSS JOIN verdict
WHERE verdict <> 'duplicate_of';

CREATE TEMP TABLE draft_issues AS SELECT $issue AS key WHERE $issue IS NOT NULL;

CREATE TEMP TABLE draft_hunks AS SELECT '' AS hunk WHERE false;

CREATE TEMP TABLE draft_commits AS SELECT '' AS sha WHERE false;
