-- Every branch, with what it is still asked for: `active`, `security` or `eol`.
CREATE TEMP TABLE policies AS
WITH
versions AS (
    SELECT branch, version_key(tag) AS key, released_at, is_prerelease FROM releases WHERE is_primary
),
tagged AS (
    SELECT branch, max(released_at) AS tagged_at, bool_and(is_prerelease) AS is_preview,
        max(released_at) FILTER (WHERE NOT is_prerelease) AS released_at
    FROM versions GROUP BY branch
),
superseded AS (
    SELECT b.branch, min(v.released_at) AS superseded_at
    FROM branches b
    JOIN versions v ON v.key > version_key(b.branch) AND v.branch <> b.branch AND NOT v.is_prerelease
    GROUP BY b.branch
),
own_changes AS (
    SELECT c.branch, c.merge_sha, c.touches_source
    FROM branches b JOIN pr_history c ON c.branch = b.branch
    WHERE NOT b.is_trunk AND c.merged_at >= b.as_of - $idle
),
security_changes AS (
    SELECT DISTINCT m.merge_sha
    FROM own_changes c JOIN commits m ON m.merge_sha = c.merge_sha
    WHERE regexp_like(m.message, $security_pattern)
),
recent_work AS (
    SELECT c.branch, count(s.merge_sha) AS security, count(*) - count(s.merge_sha) AS ordinary
    FROM own_changes c LEFT JOIN security_changes s ON s.merge_sha = c.merge_sha
    WHERE c.touches_source GROUP BY c.branch
),
overridden AS (
    SELECT b.branch, first_value(o.policy ORDER BY length(o.glob) DESC, o.glob) AS policy
    FROM branches b JOIN policy_overrides o ON regexp_like(b.branch, o.pattern) OR regexp_like(b.version, o.pattern)
    GROUP BY b.branch
),
facts AS (
    SELECT
        b.*, s.superseded_at, o.policy AS override,
        -- With no tag at all, it is one if the branches still make releases since it forked.
        coalesce(t.is_preview, max(CASE WHEN NOT b.is_trunk THEN t.released_at END) OVER () > b.forked_at, false)
            AND NOT b.is_trunk AS is_preview,
        greatest(b.tip_at, t.tagged_at) AS active_at,
        coalesce(w.security > 2 * w.ordinary, false) AS takes_only_security,
        -- 0 is the trunk, 1 the newest release branch.
        row_number() OVER (ORDER BY b.is_trunk DESC, version_key(b.branch) DESC NULLS FIRST, b.branch DESC) - 1 AS age
    FROM branches b
    LEFT JOIN tagged t ON t.branch = b.branch
    LEFT JOIN superseded s ON s.branch = b.branch
    LEFT JOIN recent_work w ON w.branch = b.branch
    LEFT JOIN overridden o ON o.branch = b.branch
),
inferred AS (
    SELECT *,
        CASE
            WHEN is_trunk THEN 'trunk'
            WHEN override IS NOT NULL THEN 'setting'
            WHEN is_named THEN 'named'
            WHEN active_at < as_of - $idle AND (age > 1 OR superseded_at IS NOT NULL) THEN 'idle'
            WHEN age = 1 THEN 'newest'
            WHEN active_at <= superseded_at AND superseded_at < as_of - $grace THEN 'superseded'
            WHEN takes_only_security THEN 'only_security_fixes'
            ELSE 'recent_work'
        END AS basis
    FROM facts
),
decided AS (
    SELECT *,
        CASE
            WHEN basis = 'setting' THEN override
            WHEN basis IN ('idle', 'superseded') THEN 'eol'
            WHEN basis = 'only_security_fixes' THEN 'security'
            ELSE 'active'
        END AS policy
    FROM inferred
)
SELECT
    branch, is_trunk, version, CAST(age AS BIGINT) AS age, policy, basis, active_at, as_of, tip_at, reach,
    coalesce(fork_ordinal, -1) AS fork_ordinal,
    -- While the newest branch has no final release, users still run the one before it.
    policy = 'active' AND NOT is_trunk
        AND age <= coalesce(min(CASE WHEN policy = 'active' AND NOT is_trunk AND NOT is_preview THEN age END) OVER (), age)
        AS is_newest
FROM decided;

-- The branches that the caller asked for, by name or by version. `2.1` means `2.x` only if there is no `2.1`.
CREATE TEMP TABLE asked_branches AS
SELECT a.name, p.branch, rank() OVER (PARTITION BY a.name ORDER BY length(p.version) DESC) AS fit
FROM (SELECT unnest($branch) AS name) a
LEFT JOIN policies p
    ON p.branch = a.name
    OR (regexp_like(a.name, '^v?[0-9][0-9.x]*$')
        AND starts_with(concat(ltrim(a.name, 'v'), '.'), concat(p.version, '.')))
QUALIFY fit = 1;

CREATE TEMP TABLE refuse_branch AS
SELECT concat(
    'no ingested branch matches "', a.name, '"; the lake has ', k.known,
    ' (add one with `prlake ingest --branch`)') AS message
FROM asked_branches a
CROSS JOIN (SELECT string_agg(branch, ', ' ORDER BY age) AS known FROM policies) k
WHERE a.branch IS NULL;

CREATE TEMP TABLE reported_branches AS
SELECT p.*
FROM policies p LEFT JOIN (SELECT DISTINCT branch FROM asked_branches) a ON a.branch = p.branch
WHERE a.branch IS NOT NULL OR (cardinality($branch) = 0 AND p.policy <> 'eol');

CREATE TEMP TABLE skipped_trunk AS
SELECT 'fixes_of_the_trunk' AS leg, 'trunk_not_readable' AS cause FROM policies HAVING NOT bool_or(is_trunk);
