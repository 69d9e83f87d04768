-- Finds the fixes of the advisory `$advisory`, by its id or any alias. The best kind of source that has any is taken.
--
-- needs: advised_commits, $advisory, $sha_prefix_length
-- gives: asked_advisories (the imported advisories that have the id)
-- gives: advisory_fixes (one row for each fix, like those of `named_changes`)

-- include: backports/advisories.sql

-- A message that names more advisories than this is a release's notes, or quotes some.
SET most_advisories_of_fix = 3;
-- The titles of changes that make a release. They may edit a version in the source.
SET release_title_pattern = '(?i)\b(release[- ]notes|changelog)\b|^(prepare|bump version|release|version)\b|^v?\d+\.\d+\S*$';

CREATE TEMP TABLE asked_advisories AS
SELECT * FROM advisories
WHERE $advisory IS NOT NULL
    AND array_has(string_to_array(upper(array_to_string(array_prepend(id, aliases), ' ')), ' '), upper($advisory));

CREATE TEMP TABLE advisory_pattern AS
SELECT concat('(?i)(^|[^\w])(', string_agg(regexp_replace(id, '[^\w:-]', '.', 'g'), '|'), ')([^\w]|$)') AS pattern
FROM (SELECT $advisory AS id UNION ALL SELECT unnest(array_prepend(id, aliases)) FROM asked_advisories)
WHERE id <> '' HAVING count(*) > 0;

-- `preference` is 2 for a change of source, 4 for another that may be a fix, and null for one that only mentions it.
CREATE TEMP TABLE advisory_mentions AS
WITH
mentions AS (
    SELECT m.merge_sha, m.sha, m.message AS text, false AS is_changelog, coalesce(m.touches_source, true) AS may_have_source
    FROM commits m WHERE $advisory IS NOT NULL AND regexp_like(m.message, (SELECT pattern FROM advisory_pattern))
    UNION ALL
    SELECT c.merge_sha, c.merge_sha AS sha, concat_ws(chr(10), c.title, c.body), false, true
    FROM pr_history c
    WHERE $advisory IS NOT NULL AND c.author_login IS NOT NULL
        AND regexp_like(concat_ws(chr(10), c.title, c.body), (SELECT pattern FROM advisory_pattern))
    UNION ALL
    -- An entry of a changelog may go on over several lines, and a file of news may have the id in its name alone.
    SELECT merge_sha, merge_sha AS sha, entry, true, true FROM (
        SELECT merge_sha, path, unnest(string_to_array(
            regexp_replace(hunk_lines(hunk, 'added'), '\n(\s*\n|\s*[-*+o] )', chr(30), 'g'), chr(30)
        )) AS entry
        FROM hunks
        WHERE $advisory IS NOT NULL AND class = 'docs'
            AND regexp_like(concat(path, ' ', hunk), (SELECT pattern FROM advisory_pattern))
    )
    WHERE regexp_like(concat(path, ' ', entry), (SELECT pattern FROM advisory_pattern))
)
SELECT
    m.*, c.title, c.ordinal,
    CASE
        WHEN regexp_like(c.title, $release_title_pattern) OR cardinality(advisory_ids(m.text)) > $most_advisories_of_fix THEN NULL
        WHEN c.touches_source AND m.may_have_source THEN 2
        WHEN NOT m.is_changelog AND f.merge_sha IS NOT NULL THEN 4
    END AS preference
FROM mentions m JOIN pr_history c ON c.merge_sha = m.merge_sha
LEFT JOIN (SELECT DISTINCT merge_sha FROM file_changes WHERE class NOT IN ('docs', 'test')) f ON f.merge_sha = m.merge_sha;

CREATE TEMP TABLE advisory_fixes AS
WITH
entry_words AS (
    SELECT DISTINCT word FROM (
        SELECT unnest(string_to_array(
            regexp_replace(regexp_replace(text, '(?i)/pull/|\bPR ?#?|\bgh-', ' #', 'g'), '[^\w#]+', ' ', 'g'), ' '
        )) AS word
        FROM advisory_mentions WHERE is_changelog
    )
),
found AS (
    SELECT c.merge_sha, c.sha, 1 AS preference FROM asked_advisories a JOIN advised_commits c ON c.id = a.id
    UNION ALL
    SELECT merge_sha, sha, preference FROM advisory_mentions WHERE preference IS NOT NULL
    UNION ALL
    -- The entry of a changelog names the fix.
    SELECT c.merge_sha, c.merge_sha AS sha, 3 FROM entry_words w JOIN pr_history c ON w.word = concat('#', c.pr_number)
    UNION ALL
    SELECT m.merge_sha, m.sha, 3
    FROM (SELECT word FROM entry_words WHERE length(word) >= $sha_prefix_length) w
    JOIN commits m ON left(m.sha, $sha_prefix_length) = left(w.word, $sha_prefix_length) AND starts_with(m.sha, w.word)
)
-- A backport may bring along what the fix needs, so it counts only if no change that is not one has the id.
SELECT DISTINCT merge_sha, sha, year, true AS is_commit FROM (
    SELECT f.merge_sha, f.sha, c.year
    FROM (SELECT DISTINCT merge_sha FROM links WHERE kind = 'backport_of' AND evidence <> 'same_subject') b
    RIGHT JOIN (found f JOIN pr_history c ON c.merge_sha = f.merge_sha) ON b.merge_sha = f.merge_sha
    QUALIFY rank() OVER (ORDER BY f.preference, b.merge_sha IS NOT NULL) = 1
);

CREATE TEMP TABLE unknown_advisory_fixes WITH (role = 'skipped') AS
SELECT DISTINCT 'some_fixes' AS leg, 'not_in_lake' AS cause
FROM (SELECT unnest(fixed_by) AS sha FROM asked_advisories) a
LEFT JOIN commits m ON left(m.sha, $sha_prefix_length) = left(a.sha, $sha_prefix_length) AND starts_with(m.sha, a.sha)
WHERE $advisory IS NOT NULL AND m.sha IS NULL;

CREATE TEMP TABLE refuse_advisory WITH (role = 'refusal') AS
SELECT
    concat(
        CASE
            WHEN imported > 0 THEN concat('the imported advisory ', $advisory, ' names no fix commit that the lake has')
            WHEN mention IS NOT NULL THEN concat($advisory, ' is only mentioned in "', mention, '", which names no fix')
            ELSE concat('no imported advisory, message or changelog has the id ', $advisory)
        END,
        CASE WHEN imported > 0 THEN '; ingest again' ELSE '; import its OSV file with `prlake advisory import`' END,
        ', or name the fix with --commit or --pr'
    ) AS message,
    'not_found' AS code
FROM (SELECT count(*) AS fixes FROM advisory_fixes)
CROSS JOIN (SELECT count(*) AS imported FROM asked_advisories)
CROSS JOIN (SELECT first_value(title ORDER BY ordinal) AS mention FROM advisory_mentions)
WHERE $advisory IS NOT NULL AND fixes = 0;
