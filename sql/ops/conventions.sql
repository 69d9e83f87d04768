-- This repository's habits, stated as facts about one diff.

-- include: review/change.sql

-- The trunk's changes before this one. A mass change says nothing of what belongs together.
CREATE TEMP TABLE past AS
SELECT p.merge_sha, p.pr_number, p.title, p.year
FROM change c CROSS JOIN branches b JOIN pr_history p ON p.branch = b.branch
WHERE b.is_trunk AND cardinality(p.files) BETWEEN 1 AND $mass_change
    AND p.merged_at > coalesce(c.merged_at, b.as_of) - $habit_window AND coalesce(p.merged_at < c.merged_at, true);

-- include: review/rules.sql

CREATE TEMP TABLE title_rules AS
WITH
forms AS (
    SELECT * FROM (VALUES
        ('prefix', 1, '^(feat|fix|docs|chore|refactor|test|perf|build|ci|style|revert)(\([^)]*\))?!?: ', 'start with a type, as in `fix(scope): `'),
        ('prefix', 2, '^\[?[A-Z][A-Z0-9]+-[0-9]+', 'start with an issue key'),
        ('prefix', 3, '^\[[^\]]+\]', 'start with a tag in brackets'),
        ('prefix', 4, '^[^\s:]+(,? [^\s:]+)?: ', 'start with an area and a colon'),
        ('prefix', 5, '^[A-Z]', 'start with a capital'),
        ('ending', 1, '[^.]$', 'end with no full stop'),
        ('ending', 2, '\.$', 'end with a full stop')
    ) AS forms (aspect, preference, pattern, phrase)
),
recent AS (SELECT title FROM past WHERE NOT regexp_like(title, '^(Merge|Revert) ')),
counted AS (
    SELECT f.aspect, f.preference, f.pattern, f.phrase, count(*) FILTER (WHERE regexp_like(r.title, f.pattern)) AS support, count(*) AS total
    FROM forms f CROSS JOIN recent r GROUP BY f.aspect, f.preference, f.pattern, f.phrase
),
usual AS (
    SELECT *, row_number() OVER (PARTITION BY aspect ORDER BY preference) AS place
    FROM counted WHERE support >= $least_support AND 100 * support >= $least_percent * total
)
SELECT u.phrase, u.support, u.total, regexp_like(c.title, u.pattern) AS is_followed
FROM usual u CROSS JOIN change c WHERE u.place = 1 AND c.title IS NOT NULL;

CREATE TEMP TABLE facts AS
WITH
all_rules AS (
    SELECT rule, subject, expected, support, total, is_followed,
        concat(support, ' of ', total, ' changes to ', subject_text, ' also changed ', expected_text) AS habit
    FROM file_rules
    UNION ALL
    SELECT 'title', NULL, phrase, support, total, is_followed, concat(support, ' of ', total, ' titles ', phrase) FROM title_rules
    UNION ALL
    SELECT 'reviews', subject, example, support, total, NULL,
        concat('In ', support, ' of ', total, ' reviewed changes to ', markdown_code(coalesce(nullif(subject, ''), '.')), ', a reviewer wrote something like "', markdown_text(example, 160), '"')
    FROM review_rules
)
SELECT * EXCLUDE (habit),
    concat(habit, CASE WHEN is_followed THEN '; this one does too' WHEN NOT is_followed AND rule = 'title' THEN '; this one differs' WHEN NOT is_followed THEN '; this one does not' END, '.') AS statement
FROM all_rules WHERE cardinality($rules) = 0 OR array_has($rules, rule);

CREATE TEMP TABLE skipped AS
SELECT 'reviews' AS leg, 'no_forge_data' AS cause FROM (SELECT count(*) AS items FROM gh_items)
WHERE items = 0 AND (cardinality($rules) = 0 OR array_has($rules, 'reviews'))
UNION ALL
SELECT 'title', 'no_title' FROM change WHERE title IS NULL AND (cardinality($rules) = 0 OR array_has($rules, 'title'))
UNION ALL
SELECT 'files', 'no_paths' FROM (SELECT count(*) AS files FROM changed_files) WHERE files = 0
UNION ALL
SELECT 'files', 'paths_maybe_cut' FROM change WHERE is_files_cut
UNION ALL
SELECT 'history', CASE WHEN $has_repo THEN 'trunk_not_readable' ELSE 'no_repo' END FROM (SELECT count(*) AS trunks FROM branches WHERE is_trunk) WHERE trunks = 0;

CREATE TEMP TABLE epistemic AS SELECT 'heuristic' AS epistemic;

CREATE TEMP TABLE notes AS
SELECT concat(
    CASE WHEN (SELECT count(*) FROM facts) = 0 THEN 'No habit bears on these files. ' END,
    'A habit is what at least ', $least_support, ' changes and ', $least_percent, '% of those like it did, among ', count(*), ' earlier changes.'
) AS note
FROM past;

CREATE TEMP TABLE notes_on_paths AS
SELECT concat(t.branch, ' has no file ', c.path, ', so it is taken to be new.') AS note
FROM tip t CROSS JOIN changed_files c LEFT ANTI JOIN files f ON f.branch = t.branch AND f.path = c.path
WHERE array_has($path, c.path);

SELECT * FROM facts ORDER BY is_followed NULLS LAST, CAST(support AS DOUBLE) / total DESC, rule, subject, expected;
