-- Decides which fixes each branch still takes: all (`active`), `security` fixes only, or none (`eol`).
--
-- needs: policy_overrides, $idle, $grace, $security_pattern
-- gives: policies (one row for each branch, the trunk included)
-- gives: skipped_trunk (one row if the caller cannot read the trunk)

-- A branch takes only security fixes if they outnumber its other recent source changes by more than this factor.
-- A branch in full maintenance gets security fixes too, so a simple majority is not enough.
SET security_only_ratio = 2;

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
-- When another branch first made a final release of a later version.
superseded AS (
    SELECT b.branch, min(v.released_at) AS superseded_at
    FROM branches b
    JOIN versions v ON v.key > version_key(b.branch) AND v.branch <> b.branch AND NOT v.is_prerelease
    GROUP BY b.branch
),
recent_changes AS (
    SELECT c.branch, c.merge_sha, c.touches_source
    FROM branches b JOIN pr_history c ON c.branch = b.branch
    WHERE NOT b.is_trunk AND c.merged_at >= b.as_of - $idle
),
security_changes AS (
    SELECT DISTINCT m.merge_sha
    FROM recent_changes c JOIN commits m ON m.merge_sha = c.merge_sha
    WHERE regexp_like(m.message, $security_pattern)
),
recent_work AS (
    SELECT c.branch, count(s.merge_sha) AS security, count(*) - count(s.merge_sha) AS ordinary
    FROM recent_changes c LEFT JOIN security_changes s ON s.merge_sha = c.merge_sha
    WHERE c.touches_source GROUP BY c.branch
),
-- If several globs of the setting `[policies]` match a branch, the longest wins.
overridden AS (
    SELECT b.branch, first_value(o.policy ORDER BY length(o.glob) DESC, o.glob) AS policy
    FROM branches b JOIN policy_overrides o ON regexp_like(b.branch, o.pattern) OR regexp_like(b.version, o.pattern)
    GROUP BY b.branch
),
facts AS (
    SELECT
        b.*, s.superseded_at, o.policy AS override,
        -- A preview is a branch with no final release yet. A branch with no tag at all counts as one only if
        -- some release branch made a final release after it forked, which shows that the project tags its branches.
        coalesce(t.is_preview, max(CASE WHEN NOT b.is_trunk THEN t.released_at END) OVER () > b.forked_at, false)
            AND NOT b.is_trunk AS is_preview,
        greatest(b.tip_at, t.tagged_at) AS active_at,
        coalesce(w.security > $security_only_ratio * w.ordinary, false) AS takes_only_security,
        -- 0 is the trunk, 1 the newest release branch.
        row_number() OVER (ORDER BY b.is_trunk DESC, version_key(b.branch) DESC NULLS FIRST, b.branch DESC) - 1 AS age
    FROM branches b
    LEFT JOIN tagged t ON t.branch = b.branch
    LEFT JOIN superseded s ON s.branch = b.branch
    LEFT JOIN recent_work w ON w.branch = b.branch
    LEFT JOIN overridden o ON o.branch = b.branch
),
with_basis AS (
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
with_policy AS (
    SELECT *,
        CASE
            WHEN basis = 'setting' THEN override
            WHEN basis IN ('idle', 'superseded') THEN 'eol'
            WHEN basis = 'only_security_fixes' THEN 'security'
            ELSE 'active'
        END AS policy
    FROM with_basis
)
SELECT
    branch, is_trunk, version, CAST(age AS BIGINT) AS age, policy, basis, active_at, as_of, tip_at, reach,
    coalesce(fork_ordinal, -1) AS fork_ordinal,
    -- While the newest branch has no final release, users still run the one before it, so both count as newest.
    policy = 'active' AND NOT is_trunk
        AND age <= coalesce(min(CASE WHEN policy = 'active' AND NOT is_trunk AND NOT is_preview THEN age END) OVER (), age)
        AS is_newest
FROM with_policy;

CREATE TEMP TABLE skipped_trunk WITH (role = 'skipped') AS
SELECT 'fixes_of_the_trunk' AS leg, 'trunk_not_readable' AS cause FROM policies HAVING NOT bool_or(is_trunk);
