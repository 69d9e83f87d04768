-- The edits that decide each fix: the hunks of its most significant kind of file. Backports drop
-- or rewrite changelogs, tests and docs. A file with no hunks (binary, unread, only renamed) is
-- one edit, judged by its blob id.
CREATE TEMP TABLE edits AS
WITH
touched AS (
    SELECT c.*, f.names_vulnerability OR f.is_marked_security AS is_security
    FROM fixes f JOIN file_changes c ON c.merge_sha = f.merge_sha
    WHERE f.diff_read = 'hunks' AND (c.class = 'source' OR NOT f.touches_source OR c.class IN ('build', 'config'))
),
text_hunks AS (
    SELECT h.merge_sha, h.path, h.kind, h.symbol, h.new_start, h.hunk, h.additions = h.deletions AS is_line_for_line
    FROM fixes f JOIN hunks h ON h.merge_sha = f.merge_sha
    WHERE h.class NOT IN ('vendored', 'generated') AND (h.class IN ('source', 'build', 'config') OR NOT f.touches_source)
    UNION ALL
    -- Dependency updates are large, and their build files decide them.
    SELECT h.merge_sha, h.path, h.kind, h.symbol, h.new_start, h.hunk, h.additions = h.deletions AS is_line_for_line
    FROM (SELECT merge_sha FROM touched GROUP BY merge_sha HAVING NOT bool_or(class IN ('source', 'build', 'config'))) f
    JOIN hunks h ON h.merge_sha = f.merge_sha
    WHERE h.class IN ('vendored', 'generated')
),
ranked AS (
    SELECT
        t.merge_sha, t.path, t.old_path, t.status, t.class, t.mode, t.old_blob_id, t.blob_id,
        h.kind, h.symbol, h.new_start, h.hunk,
        CASE
            WHEN t.old_blob_id = t.blob_id THEN 9
            WHEN t.class = 'source' AND coalesce(h.kind, 'code') = 'code' THEN 1
            -- In Python, indentation is code.
            WHEN t.class = 'source' AND h.kind = 'whitespace' AND regexp_like(t.path, '\.py[xi]?$')
                AND h.is_line_for_line AND regexp_like(h.hunk, '(?m)^[-+][ \t]+\S') THEN 1
            -- A security fix may lie in the import or the dependency that it replaces.
            WHEN t.is_security AND hunk_lines(h.hunk, 'removed') <> '' AND (h.kind = 'import' OR regexp_like(t.path,
                '(^|/)(go\.mod|Cargo\.toml|package\.json|pyproject\.toml|requirements\.txt|pom\.xml|Gemfile)$')) THEN 1
            WHEN t.class = 'source' AND h.kind = 'import' THEN 2
            WHEN t.class IN ('build', 'config') AND coalesce(h.kind, 'code') = 'code' THEN 3
            WHEN t.class IN ('source', 'build', 'config') THEN 4
            WHEN t.class = 'vendored' THEN 5
            WHEN t.class = 'test' THEN 6
            ELSE 7
        END AS significance
    FROM text_hunks h RIGHT JOIN touched t ON t.merge_sha = h.merge_sha AND t.path = h.path
),
deciding AS (
    SELECT *, edit_keys(hunk) AS keys
    FROM (SELECT *, min(significance) OVER (PARTITION BY merge_sha) AS best FROM ranked)
    WHERE significance = best
)
SELECT
    CAST(row_number() OVER (ORDER BY merge_sha, d.path, new_start) AS BIGINT) AS edit,
    merge_sha, d.path, coalesce(a.lineage, d.path) AS lineage, old_path, status, class, mode, old_blob_id, blob_id, symbol, new_start, hunk, keys,
    class = 'source' AND symbol IS NULL AND regexp_like(hunk, '(?m)^\+([A-Za-z_]|#define)') AS declares,
    CAST(greatest(cardinality(keys), 1) AS DOUBLE) AS size
FROM path_aliases a RIGHT JOIN deciding d ON d.path = a.path;

CREATE TEMP TABLE tip_files AS
SELECT f.branch, f.path, f.class, f.mode, f.blob_id, coalesce(a.lineage, f.path) AS lineage
FROM path_aliases a
RIGHT JOIN (
    SELECT f.* FROM (SELECT branch FROM cases UNION SELECT source_branch FROM fixes) b JOIN files f ON f.branch = b.branch
) f ON f.path = a.path;

-- Where each edit's file is on each branch: at its own path, else under a name that it once had.
CREATE TEMP TABLE named_places AS
WITH
wanted AS (
    SELECT e.edit, c.branch, e.path, e.lineage, e.status, e.class FROM cases c JOIN edits e ON e.merge_sha = c.merge_sha
),
same_lineage AS (
    SELECT
        w.edit, w.branch, f.path, f.lineage, f.mode, f.blob_id,
        rank() OVER (PARTITION BY w.edit, w.branch ORDER BY f.path = w.path DESC) AS preference
    FROM tip_files f JOIN wanted w ON w.branch = f.branch AND w.lineage = f.lineage
    -- Deleting a file does not ask for deleting a vendored copy of it.
    WHERE w.status <> 'deleted' OR w.class = f.class
)
SELECT edit, branch, path, lineage, mode, blob_id FROM same_lineage WHERE preference = 1;
