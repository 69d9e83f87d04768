-- Finds changes by their pull requests. In a fork, a number is the fork's own if it has one, and else the upstream's.
--
-- takes: numbers (a stage or table with each `number`, and whether the caller says that it `is_upstreams`)
-- needs: {{numbers}}, $has_upstream
-- gives: numbered_changes (one row for each of those and change that it means)

CREATE TEMP TABLE numbered_changes AS
WITH
found AS (
    SELECT n.number, n.is_upstreams, c.merge_sha, c.year, 1 AS rank
    FROM {{numbers}} n JOIN pr_history c ON c.pr_number = n.number WHERE NOT n.is_upstreams
    UNION ALL
    -- A fork's copy may keep the number. The upstream's own change comes first.
    SELECT n.number, n.is_upstreams, c.merge_sha, c.year, CASE WHEN b.is_upstream THEN 2 WHEN b.is_trunk THEN 3 ELSE 4 END
    FROM branches b JOIN ({{numbers}} n JOIN pr_history c ON c.upstream_pr = n.number) ON b.branch = c.branch
    WHERE $has_upstream
)
SELECT *, bool_or(rank = 1) OVER name AND bool_or(rank = 2) OVER name AS has_two_meanings
FROM found WINDOW name AS (PARTITION BY number, is_upstreams)
QUALIFY rank = min(rank) OVER (PARTITION BY number, is_upstreams);

CREATE TEMP TABLE notes_two_meanings WITH (role = 'notes') AS
SELECT DISTINCT concat('#', number, ' is taken for the fork''s own. For the upstream''s, give --upstream-pr ', number, '.') AS note
FROM numbered_changes WHERE $has_upstream AND has_two_meanings;
