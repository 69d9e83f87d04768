-- The code index of the branch `tip`. The op is refused if the branch has code and no index.
--
-- needs: tip
-- gives: tip_files (one row for each indexed file at the tip)

CREATE TEMP TABLE tip_files AS
SELECT f.* EXCLUDE (repo, branch) FROM tip t JOIN file_stats f ON f.branch = t.branch;

CREATE TEMP TABLE refuse_index WITH (role = 'refusal') AS
SELECT
    concat(
        'the code of ', t.branch, ' is not indexed; run `prlake ingest <path|url>',
        CASE WHEN NOT t.is_trunk THEN concat(' --branch ', t.branch) END, '`'
    ) AS message,
    'not_found' AS code
FROM tip t
CROSS JOIN (SELECT count(*) AS indexed FROM tip_files)
CROSS JOIN (
    SELECT count(*) AS indexable FROM tip t JOIN files f ON f.branch = t.branch
    WHERE f.class NOT IN ('vendored', 'generated') AND f.mode <> 'submodule'
)
WHERE indexed = 0 AND indexable > 0;
