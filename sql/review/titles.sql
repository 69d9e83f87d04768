-- The usual form of the titles of `past_changes`, and whether the change's title has it.
--
-- needs: change, past_changes, $least_percent, $least_support
-- gives: title_rules (at most one row for how titles start, and one for how they end)

-- A title may have several forms, so the most specific one that is a habit is reported. A form that
-- `is_plain` is how most people write anyway, so it is reported only of a title that lacks it.
CREATE TEMP TABLE title_rules AS
WITH
forms AS (
    SELECT * FROM (VALUES
        (
            'prefix', 1, '^(feat|fix|docs|chore|refactor|test|perf|build|ci|style|revert)(\([^)]*\))?!?: ',
            'start with a type, as in `fix(scope): `', false
        ),
        ('prefix', 2, '^\[?[A-Z][A-Z0-9]+-[0-9]+', 'start with an issue key', false),
        ('prefix', 3, '^\[[^\]]+\]', 'start with a tag in brackets', false),
        ('prefix', 4, '^[^\s:]+(,? [^\s:]+)?: ', 'start with an area and a colon', false),
        ('prefix', 5, '^[A-Z]', 'start with a capital', true),
        ('ending', 1, '[^.]$', 'end with no full stop', true),
        ('ending', 2, '\.$', 'end with a full stop', false)
    ) AS forms (aspect, preference, pattern, phrase, is_plain)
),
-- Git writes the titles of merges and reverts.
authored_titles AS (SELECT title FROM past_changes WHERE NOT regexp_like(title, '^(Merge|Revert) ')),
counted AS (
    SELECT f.aspect, f.preference, f.pattern, f.phrase, f.is_plain,
        count(*) FILTER (WHERE regexp_like(r.title, f.pattern)) AS support, count(*) AS total
    FROM forms f CROSS JOIN authored_titles r GROUP BY f.aspect, f.preference, f.pattern, f.phrase, f.is_plain
),
usual AS (
    SELECT *, row_number() OVER (PARTITION BY aspect ORDER BY preference) AS rank
    FROM counted WHERE support >= $least_support AND 100 * support >= $least_percent * total
)
SELECT u.phrase, u.support, u.total, regexp_like(c.title, u.pattern) AS is_followed
FROM usual u CROSS JOIN change c
WHERE u.rank = 1 AND c.title IS NOT NULL AND NOT (u.is_plain AND regexp_like(c.title, u.pattern));
