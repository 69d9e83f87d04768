-- Places each branch: the package that it releases, the parent that it takes fixes from, and its age among the others.
-- Ancestry and tags decide, names only hint, and the setting `[parents]` overrides.
--
-- needs: branch_names, line_tags, parent_overrides, $is_narrowed
-- gives: branch_lines (one row for each of the project's branches, the trunk included; `package` is '' for the project itself)
-- gives: branch_packages (one row for each branch, with its `package`)

-- include: backports/branch_names.sql
-- include: backports/line_tags.sql (branches = branch_packages)

-- Appended to the version of a parent, so that `7.x` sorts above `7.15`.
SET open_end = '.99999999';

-- A word in a branch's name is a package if the project tags that package. It is the project's own name, as in
-- `nm-1-56`, if such a branch has tags that name no package.
CREATE TEMP TABLE branch_packages AS
WITH
named AS (SELECT *, package_name(branch) AS word FROM branches WHERE is_upstream IS NOT TRUE),
tags AS (SELECT *, package_name(tag) AS word FROM releases),
own_names AS (
    SELECT lower(regexp_replace(repo, '^.*/', '')) AS word FROM branches
    UNION
    SELECT b.word
    FROM named b JOIN tags t ON t.branch = b.branch AND starts_with(concat(t.version, '.'), b.version || '.')
    WHERE t.word IS NULL AND t.released_at >= b.forked_at
),
packages AS (SELECT DISTINCT t.word FROM tags t LEFT ANTI JOIN own_names o ON o.word = t.word),
own_changes AS (SELECT branch, min(merged_at) AS first_at FROM pr_history GROUP BY branch)
SELECT
    b.* EXCLUDE (word), coalesce(p.word, '') AS package,
    -- A merge from the trunk moves the fork point, but not the branch's first change.
    CASE WHEN b.version IS NULL THEN b.forked_at ELSE least(b.forked_at, c.first_at) END AS cut_at,
    -- It runs ahead of the trunk, as `develop` does of `master` in git-flow.
    NOT b.is_trunk AND b.branch IN ('develop', 'devel', 'dev', 'next', 'unstable') AS is_development
FROM named b
LEFT JOIN packages p ON p.word = b.word AND NOT b.is_trunk
LEFT JOIN own_changes c ON c.branch = b.branch;

CREATE TEMP TABLE branch_lines AS
WITH
trunk AS (SELECT branch, reach FROM branch_packages WHERE is_trunk),
-- The first change that a branch with no version has and the trunk lacks.
first_own_changes AS (
    SELECT p.branch, min(c.ordinal) AS ordinal
    FROM trunk t CROSS JOIN (SELECT branch FROM branch_packages WHERE version IS NULL AND NOT is_trunk) p
    JOIN pr_history c ON c.branch = p.branch
    WHERE NOT reaches(t.reach, c.ordinal) GROUP BY p.branch
),
-- The highest `preference` wins.
parents AS (
    SELECT b.branch, branch_for(o.parent, n.names) AS parent, 'setting' AS basis, 1000 + length(o.glob) AS preference
    FROM branch_names n CROSS JOIN branch_packages b
    JOIN parent_overrides o ON regexp_like(b.branch, o.pattern) OR regexp_like(b.version, o.pattern)
    UNION ALL
    -- A branch that has later changes of the trunk than the series does was not cut from that series.
    SELECT b.branch, p.branch, 'version', length(p.version)
    FROM branch_packages b JOIN branch_packages p ON p.package = b.package AND starts_with(b.version, p.version || '.')
    WHERE b.fork_ordinal <= p.fork_ordinal
    UNION ALL
    SELECT b.branch, p.branch, 'ancestry', 0
    FROM first_own_changes p JOIN branch_packages b ON reaches(b.reach, p.ordinal) WHERE b.version IS NOT NULL
),
chosen AS (
    SELECT
        c.branch,
        first_value(c.parent ORDER BY c.preference DESC, c.parent) AS parent,
        first_value(c.basis ORDER BY c.preference DESC, c.parent) AS basis,
        -- A branch is sorted with the topmost of its parents.
        first_value(CASE WHEN p.is_development THEN p.as_of WHEN NOT p.is_trunk THEN p.cut_at END
            ORDER BY c.basis = 'setting' DESC, c.preference) AS family_at
    FROM parents c JOIN branch_packages p ON p.branch = c.parent WHERE c.parent <> c.branch
    GROUP BY c.branch
),
placed AS (
    SELECT
        b.*,
        CASE WHEN NOT b.is_trunk THEN coalesce(c.parent, t.branch) END AS parent,
        CASE WHEN NOT b.is_trunk THEN coalesce(c.basis, 'trunk') END AS parent_basis,
        p.parent IS NOT NULL AS is_parent,
        CASE WHEN b.is_development THEN b.as_of ELSE coalesce(c.family_at, b.cut_at) END AS family_at,
        version_key(b.version || CASE WHEN p.parent IS NOT NULL THEN $open_end ELSE '' END) AS key
    FROM branch_packages b
    LEFT JOIN chosen c ON c.branch = b.branch
    LEFT JOIN (SELECT DISTINCT parent FROM chosen) p ON p.parent = b.branch
    LEFT JOIN trunk t ON true
),
latest_tags AS (SELECT branch, max(key) AS key FROM line_tags GROUP BY branch)
SELECT
    b.*,
    -- 0 is the trunk, 1 the newest other branch. Versions decide only among branches that were cut together.
    CAST(row_number() OVER (
        ORDER BY b.is_trunk DESC, b.family_at DESC NULLS LAST, b.key DESC NULLS FIRST, t.key DESC NULLS LAST, b.branch DESC
    ) - 1 AS BIGINT) AS age
FROM placed b LEFT JOIN latest_tags t ON t.branch = b.branch;

CREATE TEMP TABLE refuse_parent WITH (role = 'refusal') AS
SELECT
    concat('the setting parents names "', o.parent, '", which is no ingested branch; correct it, or add it to `branches`')
        AS message,
    'bad_request' AS code
FROM branch_names n CROSS JOIN parent_overrides o WHERE branch_for(o.parent, n.names) IS NULL AND NOT $is_narrowed;
