-- Judges an update of a dependency or a tool by the version that the branch has, and not by its text.
--
-- needs: fixes, candidates, edits, tip_files, tip_presence, branch_changes, $depth
-- gives: dependency_edits (one row for each edit of such an update, and each dependency that decides it)
-- gives: branch_versions (one row for each such edit, branch and version of its dependency there)
-- gives: dependency_findings (one row for each such edit and branch: `applied`, `lacking` or `no_code`)

-- A tool releases a security fix for all its lines on one day, and a branch may be updated just before the trunk.
SET same_release_margin = INTERVAL '3 days';

-- Where a branch may pin a dependency, if it does not have the file that the trunk pins it in.
SET manifest_pattern = '(?i)(lock|requirements[^/]*\.txt|\.toml|package\.json|pom\.xml|\.gradle(\.kts)?|lock\.(json|yaml))$';

-- If a fix's title names a dependency, that one decides. The other dependencies only came along with it, and so did
-- the source that a version bump adapts. Such an edit has no `name`, and nor do the other edits of a tool's update.
CREATE TEMP TABLE dependency_edits AS
WITH
read_edits AS (
    SELECT
        e.edit, e.merge_sha, f.is_chore, f.is_security, f.touches_source, f.merged_at,
        CASE WHEN e.class IN ('build', 'config', 'generated') THEN dependency_updates(e.path, e.hunk) END AS updates,
        string_to_array(regexp_replace(replace(lower(f.title), '_', '-'), '[^a-z0-9@/.-]+', ' ', 'g'), ' ') AS title_words
    FROM fixes f JOIN edits e ON e.merge_sha = f.merge_sha WHERE $depth <> 'symbol'
),
updates AS (
    SELECT
        edit, merge_sha, u['name'] AS name, u['old_version'] AS old_version, u['new_version'] AS new_version,
        u['is_only_versions'] AS is_only_versions, NOT u['is_in_manifest'] OR u['name'] = 'go' AS is_tool,
        u['is_in_manifest'] AND u['name'] <> 'go'
            AND array_has_any(title_words, [u['name'], regexp_replace(u['name'], '^.*?([^/]+)(/v[0-9]+)?$', '\1')])
                AS is_named
    FROM (SELECT edit, merge_sha, title_words, unnest(updates) AS u FROM read_edits)
),
naming_fixes AS (SELECT DISTINCT merge_sha FROM updates WHERE is_named),
tool_updates AS (SELECT DISTINCT merge_sha FROM updates WHERE is_tool AND is_only_versions)
SELECT
    e.edit, e.merge_sha, e.merged_at, u.name, u.old_version, u.new_version,
    coalesce(u.is_tool, n.merge_sha IS NULL) AS is_tool, e.is_security AND u.is_named AS is_security_update
FROM read_edits e
LEFT JOIN naming_fixes n ON n.merge_sha = e.merge_sha
LEFT JOIN tool_updates t ON t.merge_sha = e.merge_sha AND NOT e.touches_source
LEFT JOIN updates u ON u.edit = e.edit AND CASE WHEN n.merge_sha IS NULL THEN u.is_only_versions ELSE u.is_named END
WHERE u.name IS NOT NULL OR t.merge_sha IS NOT NULL OR (n.merge_sha IS NOT NULL AND (e.updates IS NOT NULL OR e.is_chore));

-- `series` is the first two numbers of a version.
CREATE TEMP TABLE branch_versions AS
WITH
places AS (
    SELECT edit, branch, path, blob_id FROM tip_presence
    UNION ALL
    SELECT t.edit, t.branch, f.path, f.blob_id
    FROM (SELECT DISTINCT edit FROM dependency_edits WHERE is_security_update) d
    JOIN tip_presence t ON t.edit = d.edit AND t.path IS NULL
    JOIN tip_files f ON f.branch = t.branch AND f.class NOT IN ('vendored', 'test', 'docs')
        AND regexp_like(f.path, $manifest_pattern)
)
SELECT *, regexp_replace(version, '^([0-9]+\.[0-9]+).*', '\1') AS series FROM (
    SELECT d.*, t.branch, t.path, c.history_start, unnest(dependency_versions(t.path, b.text, d.name)) AS version
    FROM dependency_edits d JOIN places t ON t.edit = d.edit
    JOIN candidates c ON c.merge_sha = d.merge_sha AND c.branch = t.branch
    JOIN blobs b ON b.blob_id = t.blob_id
    WHERE d.name IS NOT NULL
);

CREATE TEMP TABLE dependency_findings AS
WITH
-- When each branch last raised a tool in each file.
raised AS (
    SELECT branch, path, history_start, u['name'] AS name, max(merged_at) AS raised_at
    FROM (
        SELECT o.branch, h.path, v.history_start, o.merged_at, unnest(dependency_updates(h.path, h.hunk)) AS u
        FROM (SELECT DISTINCT branch, path, history_start FROM branch_versions WHERE is_tool) v
        JOIN (branch_changes o JOIN hunks h ON h.merge_sha = o.merge_sha)
            ON o.branch = v.branch AND h.path = v.path AND o.ordinal > v.history_start
    )
    GROUP BY 1, 2, 3, 4
),
compared AS (
    SELECT
        v.edit, v.branch, v.name,
        split_part(version, '.', 1) IN (split_part(old_version, '.', 1), split_part(new_version, '.', 1)) AS is_same_major,
        coalesce(compare_versions(version, new_version) < 0, true)
            -- A branch on an older line of a tool has that line's own patch release, if it was updated since.
            AND NOT coalesce(
                r.raised_at >= v.merged_at - $same_release_margin AND NOT starts_with(new_version, series || '.'), false
            ) AS is_older
    FROM raised r RIGHT JOIN branch_versions v
        ON v.is_tool AND r.branch = v.branch AND r.path = v.path AND r.name = v.name AND r.history_start = v.history_start
),
-- A lock file may have several major versions of one package. The fix is for its own, if the branch has that.
by_dependency AS (
    SELECT edit, branch, name, coalesce(bool_or(is_older) FILTER (WHERE is_same_major), bool_or(is_older)) AS is_older
    FROM compared GROUP BY edit, branch, name
),
by_edit AS (
    SELECT
        t.edit, t.merge_sha, t.branch, t.state IN ('present', 'absent') AND t.exact AS has_exact_lines,
        d.came_along, d.is_tool, count(v.edit) > 0 AS is_found, bool_or(v.is_older) AS is_older,
        bool_and(v.name = 'go' AND ends_with(t.path, 'go.mod')) AS is_minimum
    FROM (
        SELECT edit, bool_and(name IS NULL AND NOT is_tool) AS came_along, bool_or(is_tool) AS is_tool
        FROM dependency_edits GROUP BY edit
    ) d
    JOIN tip_presence t ON t.edit = d.edit AND t.state <> 'unreadable'
    LEFT JOIN by_dependency v ON v.edit = t.edit AND v.branch = t.branch
    GROUP BY 1, 2, 3, 4, 5, 6
)
SELECT
    edit, branch,
    CASE
        -- The `go` line of go.mod is only a minimum, so the version that the branch builds with outranks it.
        WHEN is_minimum AND is_older AND has_tool_version THEN 'no_code'
        WHEN is_older THEN 'lacking'
        WHEN is_found THEN 'applied'
        ELSE 'no_code'
    END AS finding
FROM (
    SELECT *,
        bool_or(is_found) OVER pair AS has_any_version,
        bool_or(is_found AND is_tool AND NOT is_minimum) OVER pair AS has_tool_version
    FROM by_edit WINDOW pair AS (PARTITION BY merge_sha, branch)
)
-- A tool may be named in other words on the branch. So if none of a fix's versions is found, its lines decide.
WHERE is_found OR came_along OR (NOT has_exact_lines AND (has_any_version OR NOT is_tool));
