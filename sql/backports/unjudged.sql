-- Finds the branches and releases that have recent work of their own and are not ingested.
--
-- needs: policies, line_tags, $idle
-- gives: unjudged (one row for each such branch, and for the latest such tag of each series; `rank` 1 matters most)

CREATE TEMP TABLE unjudged AS
WITH
-- A tag that is off its own version's branch only adds the commit that made the release.
tags AS (
    SELECT t.tag, t.released_at
    FROM line_tags t LEFT JOIN policies b ON b.branch = t.branch
    WHERE t.ordinal IS NULL AND NOT t.is_prerelease
        AND NOT coalesce(starts_with(concat(t.version, '.'), b.version || '.'), false)
    QUALIFY row_number() OVER (
        PARTITION BY t.package, regexp_replace(t.version, '^([0-9]+\.[0-9]+).*', '\1') ORDER BY t.key DESC
    ) = 1
),
refs AS (
    SELECT tag AS name, 'tag' AS kind, released_at AS active_at, false AS is_topic, false AS is_bot FROM tags
    UNION ALL
    -- The branches of people and bots are usually in a folder.
    SELECT
        branch, 'branch', tip_at,
        branch LIKE '%/%' AND NOT regexp_like(branch, '(?i)(^|/)(rel|stable|maint|lts|support)|/v?[0-9][0-9.x]*$'),
        regexp_like(branch, '^(dependabot|renovate|gh-readonly-queue)/')
    FROM other_branches
)
SELECT r.*,
    row_number() OVER (ORDER BY
        r.kind = 'tag' DESC, r.is_bot, r.is_topic,
        regexp_like(r.name, '[0-9][._-][0-9x]') DESC, r.active_at DESC, r.name
    ) AS rank
FROM (SELECT max(as_of) AS as_of FROM policies) p JOIN refs r ON r.active_at >= p.as_of - $idle;
