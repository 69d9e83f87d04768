-- Follows the lines of open fixes back through the trunk, and those of an upstream's fixes back through the upstream.
--
-- needs: policies, fixes, edits, traced_pairs, open_fix_origins, upstream_fix_origins, $has_upstream
-- gives: open_fix_hunks (one row for each hunk of the trunk's fixes among `traced_pairs`)
-- gives: open_fix_history (one row for each change of the trunk since the oldest of their branches forked)
-- gives: upstream_fix_hunks (one row for each hunk of the upstream's fixes among them)
-- gives: upstream_fix_history (one row for each change that the upstream made since the fork)
-- gives: traced_origins (one row for each line of all those hunks)
-- gives: traced_history (one row for each change of both histories)

-- include: causes/trace.sql (name = open_fix)
-- include: causes/trace.sql (name = upstream_fix)

CREATE TEMP TABLE open_fix_hunks AS
SELECT e.edit, e.merge_sha, f.ordinal, coalesce(e.old_path, e.path) AS old_path, e.old_blob_id, e.hunk
FROM (SELECT DISTINCT merge_sha FROM traced_pairs WHERE NOT is_from_upstream) p JOIN fixes f ON f.merge_sha = p.merge_sha
JOIN edits e ON e.merge_sha = p.merge_sha;

CREATE TEMP TABLE open_fix_history AS
SELECT c.merge_sha, c.ordinal
FROM (SELECT min(fork_ordinal) AS ordinal FROM traced_pairs WHERE NOT is_from_upstream) oldest
CROSS JOIN (SELECT branch FROM policies WHERE is_trunk) b
JOIN pr_history c ON c.branch = b.branch WHERE c.ordinal > oldest.ordinal;

CREATE TEMP TABLE upstream_fix_hunks AS
SELECT e.edit, e.merge_sha, f.ordinal, coalesce(e.old_path, e.path) AS old_path, e.old_blob_id, e.hunk
FROM (SELECT DISTINCT merge_sha FROM traced_pairs WHERE is_from_upstream) p JOIN fixes f ON f.merge_sha = p.merge_sha
JOIN edits e ON e.merge_sha = p.merge_sha;

CREATE TEMP TABLE upstream_fix_history AS
SELECT c.merge_sha, c.ordinal FROM (SELECT branch FROM policies WHERE is_upstream) b JOIN pr_history c ON c.branch = b.branch;

CREATE TEMP TABLE traced_origins AS
SELECT * FROM open_fix_origins UNION ALL SELECT * FROM upstream_fix_origins WHERE $has_upstream;

CREATE TEMP TABLE traced_history AS
SELECT * FROM open_fix_history UNION ALL SELECT * FROM upstream_fix_history WHERE $has_upstream;
