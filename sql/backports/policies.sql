-- Decides which fixes each branch still takes: all (`active`), `security` fixes only, or none (`eol`).
--
-- needs: branch_lines, line_tags, policy_overrides, $idle, $grace, $security_pattern, $has_upstream
-- gives: policies (one row for each branch, the trunk and a fork's upstream included)

-- include: backports/lines.sql
-- include: backports/skipped_trunk.sql

-- A branch takes only security fixes if they outnumber its other recent source changes by more than this factor.
-- A branch in full maintenance gets security fixes too, so a simple majority is not enough.
SET security_only_ratio = 2;

-- And if it took at least this many. One or two may be all that a quiet branch happened to need.
SET fewest_security_fixes = 3;

CREATE TEMP TABLE branch_activity AS
WITH
tagged AS (
    SELECT branch, max(released_at) AS tagged_at, bool_and(is_prerelease) AS is_preview,
        max(released_at) FILTER (WHERE NOT is_prerelease) AS released_at
    FROM line_tags GROUP BY branch
),
-- When the same package first made a later final release on another branch, preferably its parent or a sibling. For a
-- branch with no version, that is the first one after its last commit.
superseded AS (
    SELECT
        b.branch,
        coalesce(min(t.released_at) FILTER (WHERE b.parent IN (other.branch, other.parent)), min(t.released_at))
            AS superseded_at
    FROM branch_lines b
    JOIN line_tags t ON t.package = b.package AND t.branch <> b.branch AND NOT t.is_prerelease
    JOIN branch_lines other ON other.branch = t.branch
    WHERE CASE
        WHEN b.version IS NULL THEN t.released_at > b.tip_at
        WHEN other.is_trunk OR other.is_parent OR other.version IS NULL THEN t.key > b.key AND t.released_at >= b.cut_at
        ELSE other.age < b.age
    END
    GROUP BY b.branch
),
recent_changes AS (
    SELECT c.branch, c.merge_sha
    FROM branch_lines b JOIN pr_history c ON c.branch = b.branch
    WHERE NOT b.is_trunk AND c.merged_at >= b.as_of - $idle AND c.touches_source
),
security_changes AS (
    SELECT DISTINCT m.merge_sha
    FROM recent_changes c JOIN commits m ON m.merge_sha = c.merge_sha
    WHERE regexp_like(m.message, $security_pattern)
),
recent_work AS (
    SELECT c.branch, count(s.merge_sha) AS security, count(*) - count(s.merge_sha) AS ordinary
    FROM recent_changes c LEFT JOIN security_changes s ON s.merge_sha = c.merge_sha GROUP BY c.branch
),
-- If several globs of the setting `[policies]` match a branch, the longest wins.
overridden AS (
    SELECT b.branch, first_value(o.policy ORDER BY length(o.glob) DESC, o.glob) AS policy
    FROM branch_lines b JOIN policy_overrides o ON regexp_like(b.branch, o.pattern) OR regexp_like(b.version, o.pattern)
    GROUP BY b.branch
)
SELECT
    b.*, s.superseded_at, t.released_at, o.policy AS override,
    -- A preview is a branch with no final release yet, in a project that tags its release branches.
    coalesce(t.is_preview, bool_or(NOT b.is_trunk AND t.released_at IS NOT NULL) OVER ()) AND NOT b.is_trunk AS is_preview,
    greatest(b.tip_at, t.tagged_at) AS active_at,
    w.branch IS NOT NULL OR coalesce(t.tagged_at >= b.as_of - $idle, false) AS ships_code,
    coalesce(w.security >= $fewest_security_fixes AND w.security > $security_only_ratio * w.ordinary, false)
        AS takes_only_security,
    row_number() OVER (PARTITION BY b.parent, b.package, b.is_development ORDER BY b.age) = 1 AS is_first_sibling
FROM branch_lines b
LEFT JOIN tagged t ON t.branch = b.branch
LEFT JOIN superseded s ON s.branch = b.branch
LEFT JOIN recent_work w ON w.branch = b.branch
LEFT JOIN overridden o ON o.branch = b.branch;

CREATE TEMP TABLE policies AS
WITH
own_bases AS (
    SELECT *,
        CASE
            WHEN is_trunk THEN 'trunk'
            WHEN override IS NOT NULL THEN 'setting'
            WHEN is_named THEN 'named'
            -- The branch of the latest release is never idle, however quiet it is.
            WHEN active_at < as_of - $idle
                AND (superseded_at IS NOT NULL OR is_development OR (NOT is_first_sibling AND released_at IS NULL))
                THEN 'idle'
            WHEN parent_basis = 'version' AND version LIKE '%.%.%' AND released_at >= tip_at THEN 'released'
            WHEN is_first_sibling THEN 'newest'
            WHEN version IS NOT NULL AND active_at <= superseded_at AND superseded_at < as_of - $grace THEN 'superseded'
            WHEN takes_only_security THEN 'only_security_fixes'
            WHEN active_at < as_of - $idle THEN 'latest_release'
            ELSE 'recent_work'
        END AS own_basis
    FROM branch_activity
),
own_policies AS (
    SELECT *,
        CASE
            WHEN own_basis = 'setting' THEN override
            WHEN own_basis IN ('idle', 'superseded', 'released') THEN 'eol'
            WHEN own_basis = 'only_security_fixes' THEN 'security'
            ELSE 'active'
        END AS own_policy
    FROM own_bases
),
-- Only an older sibling that ships code keeps the branches above it alive. An edit to its CI does not, and nor does
-- the trunk of an older major version.
with_siblings AS (
    SELECT *,
        age > min(CASE WHEN own_policy <> 'eol' THEN age END) OVER siblings
            AND age < max(CASE WHEN own_policy <> 'eol' AND is_anchor THEN age END) OVER siblings AS is_between,
        age < max(CASE WHEN own_policy = 'active' AND is_anchor THEN age END) OVER siblings AS has_older_active
    FROM (SELECT *, ships_code AND (version LIKE '%.%' OR NOT is_parent) AS is_anchor FROM own_policies)
    WINDOW siblings AS (PARTITION BY parent, package, is_development)
),
with_basis AS (
    SELECT b.*,
        CASE
            WHEN b.own_basis NOT IN ('idle', 'superseded') THEN b.own_basis
            WHEN c.parent IS NOT NULL THEN 'parent_of_maintained'
            WHEN b.is_between THEN 'between_maintained'
            ELSE b.own_basis
        END AS basis
    FROM with_siblings b
    LEFT JOIN (SELECT DISTINCT parent FROM own_policies WHERE own_policy <> 'eol') c ON c.parent = b.branch
),
with_policy AS (
    SELECT *,
        CASE
            WHEN basis = own_basis THEN own_policy
            WHEN basis = 'parent_of_maintained' THEN 'active'
            -- A branch that has long been silent is probably an interim release between two long-term ones.
            WHEN has_older_active AND active_at >= as_of - $idle - $idle THEN 'active'
            ELSE 'security'
        END AS policy
    FROM with_basis
),
upstream AS (SELECT branch AS name FROM branches WHERE $has_upstream AND is_upstream)
SELECT
    branch, is_trunk, false AS is_upstream, NOT is_trunk AS is_release, version, package, coalesce(parent, u.name) AS parent,
    coalesce(parent_basis, CASE WHEN u.name IS NOT NULL THEN 'upstream' END) AS parent_basis, is_parent, is_development, age, policy, basis,
    active_at, as_of, tip_sha, tip_at, cut_at, forked_at, reach, coalesce(fork_ordinal, -1) AS fork_ordinal,
    -- While the newest sibling has no final release, users still run the one before it, so both count as newest.
    policy = 'active' AND NOT is_trunk AND age <= coalesce(
        min(CASE WHEN policy = 'active' AND NOT is_preview THEN age END) OVER (PARTITION BY parent, package, is_development),
        age
    ) AS is_newest
FROM with_policy LEFT JOIN upstream u ON is_trunk
UNION ALL
-- Fixes only come from an upstream. It is newer than all of the fork's branches.
SELECT
    branch, false AS is_trunk, true AS is_upstream, false AS is_release, NULL AS version, '' AS package, NULL AS parent,
    NULL AS parent_basis, false AS is_parent, false AS is_development, -1 AS age, 'upstream' AS policy, 'upstream' AS basis,
    tip_at AS active_at, as_of, tip_sha, tip_at, coalesce(forked_at, tip_at) AS cut_at, forked_at, reach,
    coalesce(fork_ordinal, -1) AS fork_ordinal, false AS is_newest
FROM branches WHERE $has_upstream AND is_upstream;
