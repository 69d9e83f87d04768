-- This repository's habits, stated as facts about one diff.
--
-- needs: change, changed_files, file_rules, review_rules, tip, title_rules, $habit_window, $has_repo, $least_percent
-- needs: $least_support, $mass_change, $path, $rules
-- gives: past_changes (one row for each earlier change that the habits are drawn from)
-- gives: result (one row for each habit, those that the change breaks first)

-- include: review/change.sql
-- include: review/rules.sql
-- include: review/titles.sql

-- How much of a reviewer's comment a statement quotes.
SET quoted_request_characters = 160;

-- The trunk's changes before this one. A change of very many files says nothing of what belongs together.
CREATE TEMP TABLE past_changes AS
SELECT p.merge_sha, p.pr_number, p.title, p.year
FROM change c CROSS JOIN branches b JOIN pr_history p ON p.branch = b.branch
WHERE b.is_trunk AND cardinality(p.files) BETWEEN 1 AND $mass_change
    AND p.merged_at > coalesce(c.merged_at, b.as_of) - $habit_window AND coalesce(p.merged_at < c.merged_at, true);

CREATE TEMP TABLE facts AS
WITH
all_rules AS (
    -- Two files that go together, and that are both in the change, are one fact.
    SELECT rule, subject, expected, support, total, is_followed, habit FROM file_rules
    QUALIFY NOT is_followed OR expected IS NULL OR row_number() OVER (
        PARTITION BY least(subject, expected), greatest(subject, expected)
        ORDER BY file_class(subject) = 'generated', support DESC, subject
    ) = 1
    UNION ALL
    SELECT 'title', NULL, phrase, support, total, is_followed, concat(support, ' of ', total, ' titles ', phrase)
    FROM title_rules
    UNION ALL
    SELECT 'reviews', subject, example, support, total, NULL, concat(
        'In ', support, ' of ', total, ' reviewed changes to ', CASE WHEN is_kind THEN 'files named ' END,
        markdown_code(coalesce(nullif(subject, ''), '.')),
        ', a reviewer wrote something like "', markdown_text(example, $quoted_request_characters), '"'
    )
    FROM review_rules
)
SELECT * EXCLUDE (habit),
    concat(habit, CASE
        WHEN is_followed THEN '; this one does too'
        WHEN NOT is_followed AND rule = 'title' THEN '; this one differs'
        WHEN NOT is_followed THEN '; this one does not'
    END, '.') AS statement
FROM all_rules WHERE cardinality($rules) = 0 OR array_has($rules, rule);

CREATE TEMP TABLE skipped WITH (role = 'skipped') AS
SELECT 'reviews' AS leg, 'no_forge_data' AS cause FROM (SELECT count(*) AS items FROM gh_items)
WHERE items = 0 AND (cardinality($rules) = 0 OR array_has($rules, 'reviews'))
UNION ALL
SELECT 'title', 'no_title' FROM change WHERE title IS NULL AND (cardinality($rules) = 0 OR array_has($rules, 'title'))
UNION ALL
SELECT 'files', 'no_paths' FROM (SELECT count(*) AS files FROM changed_files) WHERE files = 0
UNION ALL
SELECT 'files', 'paths_maybe_cut' FROM change WHERE is_files_cut
UNION ALL
SELECT 'history', CASE WHEN $has_repo THEN 'trunk_not_readable' ELSE 'no_repo' END
FROM (SELECT count(*) AS trunks FROM branches WHERE is_trunk) WHERE trunks = 0;

CREATE TEMP TABLE epistemic WITH (role = 'epistemic') AS SELECT 'heuristic' AS epistemic;

CREATE TEMP TABLE notes WITH (role = 'notes') AS
SELECT concat(
    CASE WHEN (SELECT count(*) FROM facts) = 0 THEN 'No habit bears on these files. ' END,
    'A habit is what at least ', $least_support, ' changes and ', $least_percent, '% of those like it did, among ',
    count(*), ' earlier changes.'
) AS note
FROM past_changes;

CREATE TEMP TABLE notes_on_paths WITH (role = 'notes') AS
SELECT concat(t.branch, ' has no file ', c.path, ', so it is taken to be new.') AS note
FROM tip t CROSS JOIN changed_files c LEFT ANTI JOIN files f ON f.branch = t.branch AND f.path = c.path
WHERE array_has($path, c.path);

SELECT * FROM facts ORDER BY is_followed NULLS LAST, CAST(support AS DOUBLE) / total DESC, rule, subject, expected;
