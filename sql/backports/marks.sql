-- Finds the marks that ask for a backport: labels such as `backport 2.1`, and trailers such as `Cc: stable`.
--
-- needs: fixes, policies, $label_pattern, $marker_pattern
-- gives: backport_labels (one row for each such label of a fix; `branch` is set if it names a branch with no version)
-- gives: marked_versions (one row for each fix and version that its other marks name; null for a mark with no version)

CREATE TEMP TABLE backport_labels AS
SELECT l.merge_sha, l.mark, b.branch
FROM (SELECT merge_sha, unnest(labels) AS mark FROM fixes) l
LEFT JOIN policies b ON b.version IS NULL AND NOT b.is_trunk AND ends_with(l.mark, b.branch)
WHERE regexp_like(l.mark, $label_pattern);

CREATE TEMP TABLE marked_versions AS
WITH
marks AS (
    SELECT merge_sha, mark FROM (SELECT merge_sha, unnest(string_to_array(marked_text, chr(10))) AS mark FROM fixes)
    WHERE regexp_like(mark, $marker_pattern)
    UNION ALL
    SELECT merge_sha, mark FROM backport_labels WHERE branch IS NULL
),
-- The replacement keeps only the versions in a mark, with spaces between them.
versions AS (
    SELECT merge_sha, unnest(string_to_array(
        trim(regexp_replace(mark, '(?s).*?(?:([0-9]+(?:\.[0-9]+)+|[0-9]+\.x)|$)', '\1 ', 'g')), ' ')) AS version
    FROM marks
)
SELECT DISTINCT merge_sha, version_key(version) AS version_key FROM versions
UNION
SELECT merge_sha, NULL FROM marks WHERE NOT regexp_like(mark, '[0-9]\.[0-9x]');
