-- The indexed files at `tip`.
CREATE TEMP TABLE tip_files AS
SELECT f.* EXCLUDE (repo, branch) FROM tip t JOIN file_stats f ON f.branch = t.branch;

CREATE TEMP TABLE refuse_index AS
SELECT concat('the code of ', t.branch, ' is not indexed; run `prlake ingest <path|url>', CASE WHEN NOT t.is_trunk THEN concat(' --branch ', t.branch) END, '`') AS message
FROM tip t
CROSS JOIN (SELECT count(*) AS indexed FROM tip_files)
CROSS JOIN (SELECT count(*) AS held FROM tip t JOIN files f ON f.branch = t.branch WHERE f.class NOT IN ('vendored', 'generated') AND f.mode <> 'submodule')
WHERE indexed = 0 AND held > 0;
