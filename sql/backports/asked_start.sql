-- Reads `--since`: a tag, the word `fork` or a date. A calendar version reads as a date too, so a tag comes first.
--
-- needs: reported_branches, $since, $since_name, $since_error
-- gives: asked_start (one row; `since` is null if none was given, and `reach` has the commits of a tag)

CREATE TEMP TABLE asked_start AS
SELECT $since AS since, arrow_cast(NULL, 'List(Int64)') AS reach, false AS is_fork WHERE $since_name IS NULL
UNION ALL
SELECT coalesce(t.since, CASE WHEN f.is_asked THEN f.since END, $since) AS since, t.reach,
    f.is_asked AND t.since IS NULL AS is_fork
FROM (
    SELECT
        coalesce(min(CASE WHEN is_release THEN forked_at END), max(as_of)) AS since,
        lower($since_name) = 'fork' AS is_asked
    FROM reported_branches
) f
LEFT JOIN (
    -- A tag may be made long after its commit, and what was merged in between is not in it.
    SELECT least(r.released_at, c.committed_at) AS since, r.reach
    FROM (SELECT * FROM releases WHERE tag = $since_name) r LEFT JOIN commits c ON c.sha = r.sha
) t ON true
WHERE $since_name IS NOT NULL;

CREATE TEMP TABLE refuse_start WITH (role = 'refusal') AS
SELECT concat($since_error, '; or give a tag of the repository, or `fork`') AS message, 'bad_request' AS code
FROM asked_start WHERE since IS NULL AND $since_error IS NOT NULL;
