-- Finds the fix that the caller names by pull request, commit or issue.
--
-- needs: numbered_changes, $pr, $is_upstream_pr, $commit, $issue, $has_commit_ids, $has_upstream, $sha_prefix_length
-- gives: asked_numbers (one row, with the `number` of the pull request)
-- gives: named_changes (one row for each change and its `sha`; `is_commit` if that commit is meant alone)

-- include: shared/constants/sha_prefix.sql
-- include: backports/numbered.sql (numbers = asked_numbers)

-- The pull request numbers and commit ids that a tracker records as the issue's fix.
CREATE TEMP TABLE recorded_fixers AS
SELECT unnest(fixed_by) AS fixer FROM tracker_items WHERE kind = 'issue' AND key = $issue
UNION
SELECT CAST(number AS VARCHAR) FROM tracker_items WHERE kind = 'pr' AND array_has(fixes, $issue);

CREATE TEMP TABLE asked_numbers AS SELECT $pr AS number, $is_upstream_pr AS is_upstreams;

-- A change closes an issue if its messages say so, if its text has the issue's key, or if a tracker records it.
-- `shared/closings.sql` goes the other way, from given changes to their issues. It cannot serve here, because it
-- knows a key only if a tracker has it, and does not say which commit a record names.
CREATE TEMP TABLE named_changes AS
WITH found AS (
    SELECT merge_sha, merge_sha AS sha, year FROM pr_history
    WHERE $pr IS NOT NULL AND NOT $has_upstream AND NOT $is_upstream_pr AND pr_number = $pr
    UNION
    SELECT merge_sha, merge_sha AS sha, year FROM numbered_changes WHERE $pr IS NOT NULL AND $has_upstream
    UNION
    SELECT merge_sha, sha, change_year AS year FROM commit_ids
    WHERE $commit IS NOT NULL AND $has_commit_ids AND starts_with(sha, lower($commit))
    UNION
    SELECT m.merge_sha, m.sha, c.year FROM commits m JOIN pr_history c ON c.merge_sha = m.merge_sha
    WHERE $commit IS NOT NULL AND NOT $has_commit_ids AND starts_with(m.sha, lower($commit))
    UNION
    SELECT merge_sha, merge_sha AS sha, year FROM pr_history
    WHERE $issue IS NOT NULL AND (array_has(linked_issues, TRY_CAST($issue AS BIGINT))
        OR (regexp_like($issue, '^[A-Z][A-Z0-9_]+-[0-9]+$') AND regexp_like(
            concat_ws(' ', upper(title), body), concat('\b', regexp_replace($issue, '[^A-Z0-9_-]', '', 'g'), '\b'))))
    UNION
    SELECT c.merge_sha, c.merge_sha AS sha, c.year
    FROM recorded_fixers f JOIN pr_history c ON CAST(c.pr_number AS VARCHAR) = f.fixer
    WHERE $issue IS NOT NULL
    UNION
    SELECT m.merge_sha, m.sha, c.year
    FROM recorded_fixers f
    JOIN commits m ON left(m.sha, $sha_prefix_length) = left(f.fixer, $sha_prefix_length) AND starts_with(m.sha, f.fixer)
    JOIN pr_history c ON c.merge_sha = m.merge_sha
    WHERE $issue IS NOT NULL
)
SELECT *, $commit IS NOT NULL AS is_commit FROM found;

-- With the values in a stage, the refusal keeps its plan from one question to the next.
CREATE TEMP TABLE asked_change AS SELECT $pr AS pr, $commit AS sha, $issue AS issue;

CREATE TEMP TABLE refuse_fix WITH (role = 'refusal') AS
SELECT
    CASE
        WHEN pr IS NOT NULL THEN concat(
            'no merged pull request #', pr, ' is in the lake; check the number, ingest again, or give --commit')
        WHEN issue IS NOT NULL THEN concat(
            'no change in the lake says that it closes issue ', regexp_replace(issue, '^([0-9])', '#\1'),
            '; give --pr or --commit')
        WHEN matches = 0 THEN concat('no ingested branch has a commit ', sha, '; check the id, or ingest again')
        ELSE concat(matches, ' commits start with ', sha, '; give more of the id')
    END AS message,
    CASE WHEN matches = 0 THEN 'not_found' ELSE 'bad_request' END AS code
FROM asked_change CROSS JOIN (SELECT count(*) AS matches FROM named_changes)
WHERE (matches = 0 AND concat(pr, sha, issue) <> '') OR (matches > 1 AND sha IS NOT NULL);
