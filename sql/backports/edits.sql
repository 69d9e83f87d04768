-- Picks the edits that decide each fix: the hunks of its most significant kind, which is source code if it has any.
-- The others are ignored, because backports drop or rewrite changelogs, tests and docs. A file with no hunks (binary,
-- unread, or only renamed) is one edit, which is judged by its blob id.
--
-- needs: fixes
-- gives: edits (one row for each deciding hunk of a fix; `edit` numbers them)

CREATE TEMP TABLE edits AS
WITH
changed_files AS (
    SELECT c.*, f.is_security, f.touches_source
    FROM fixes f JOIN file_changes c ON c.merge_sha = f.merge_sha
    WHERE f.diff_read = 'hunks'
        AND (c.class = 'source' OR NOT f.touches_source OR c.class IN ('build', 'config') OR c.mode = 'submodule')
),
text_hunks AS (
    SELECT h.merge_sha, h.path, h.kind, h.symbol, h.new_start, h.hunk, h.additions = h.deletions AS is_line_for_line
    FROM fixes f JOIN hunks h ON h.merge_sha = f.merge_sha
    WHERE h.class NOT IN ('vendored', 'generated') AND (h.class IN ('source', 'build', 'config') OR NOT f.touches_source)
    UNION ALL
    -- Vendored and generated hunks are read only if nothing better can decide. A dependency update has very many of
    -- them, and its build files decide it.
    SELECT h.merge_sha, h.path, h.kind, h.symbol, h.new_start, h.hunk, h.additions = h.deletions AS is_line_for_line
    FROM (
        SELECT merge_sha FROM changed_files GROUP BY merge_sha HAVING NOT bool_or(class IN ('source', 'build', 'config'))
    ) f
    JOIN hunks h ON h.merge_sha = f.merge_sha
    WHERE h.class IN ('vendored', 'generated')
),
-- Rank 1 is the most significant.
ranked AS (
    SELECT
        t.merge_sha, t.path, t.old_path, t.status, t.class, t.mode, t.old_blob_id, t.blob_id,
        h.kind, h.symbol, h.new_start, h.hunk,
        CASE
            -- A submodule or a mode may be the very point of a security fix.
            WHEN t.is_security AND (t.mode = 'submodule' OR (t.old_blob_id = t.blob_id AND t.status <> 'renamed')) THEN 1
            -- Only the file's name or mode changed.
            WHEN t.old_blob_id = t.blob_id THEN 9
            WHEN t.class = 'source' AND coalesce(h.kind, 'code') = 'code' THEN 1
            -- In Python, indentation is code.
            WHEN t.class = 'source' AND h.kind = 'whitespace' AND regexp_like(t.path, '\.py[xi]?$')
                AND h.is_line_for_line AND regexp_like(h.hunk, '(?m)^[-+][ \t]+\S') THEN 1
            -- So may an import or a dependency that it replaces.
            WHEN t.is_security AND t.class <> 'source' AND cardinality(dependency_updates(t.path, h.hunk)) > 0
                AND (NOT t.touches_source OR dependency_updates(t.path, h.hunk)[1]['is_in_manifest']) THEN 1
            WHEN t.is_security AND hunk_lines(h.hunk, 'removed') <> '' AND (h.kind = 'import' OR regexp_like(t.path,
                '(^|/)(go\.mod|Cargo\.toml|package\.json|pyproject\.toml|requirements\.txt|pom\.xml|Gemfile)$')) THEN 1
            -- Or a setting that it changes.
            WHEN t.is_security AND t.touches_source AND t.class = 'config' AND h.kind = 'code' AND h.is_line_for_line
                AND regexp_like(t.path, '\.(ya?ml|json|toml|ini|conf|cfg|properties|xml)$') THEN 1
            WHEN t.class = 'source' AND h.kind = 'import' THEN 2
            WHEN (t.class IN ('build', 'config') AND coalesce(h.kind, 'code') = 'code') OR t.mode = 'submodule' THEN 3
            WHEN t.class IN ('source', 'build', 'config') THEN 4
            WHEN t.class = 'vendored' THEN 5
            WHEN t.class = 'test' THEN 6
            ELSE 7
        END AS significance
    FROM text_hunks h RIGHT JOIN changed_files t ON t.merge_sha = h.merge_sha AND t.path = h.path
),
-- A phrase is a pair of neighbouring words. `keys` has a positive key for each phrase that the hunk adds, and a
-- negative key for each that it removes.
deciding AS (
    SELECT *, edit_keys(hunk) AS keys
    FROM (SELECT *, min(significance) OVER (PARTITION BY merge_sha) AS best FROM ranked)
    WHERE significance = best
)
SELECT
    CAST(row_number() OVER (ORDER BY merge_sha, d.path, new_start) AS BIGINT) AS edit,
    merge_sha, d.path, coalesce(a.lineage, d.path) AS lineage,
    old_path, status, class, mode, old_blob_id, blob_id, symbol, new_start, hunk, keys,
    class = 'source' AND symbol IS NULL AND regexp_like(hunk, '(?m)^\+([A-Za-z_]|#define)') AS adds_declaration,
    -- It only adds lines, and they define a method or a nested type.
    class = 'source' AND NOT regexp_like(hunk, '(?m)^-')
        AND cardinality(hunk_symbols(concat('@@ @@', chr(10), regexp_replace(hunk, '(?m)^[^+].*\n?', '', 'g')))) > 0
            AS adds_member,
    -- The number of phrases, by which edits are weighted.
    CAST(greatest(cardinality(keys), 1) AS DOUBLE) AS size
FROM path_aliases a RIGHT JOIN deciding d ON d.path = a.path;
