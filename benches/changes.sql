-- The newest changes of source, each with its own file and title, so that no two questions are alike.
WITH recent AS (
    SELECT p.merge_sha, p.title, p.ordinal, f.path, row_number() OVER (PARTITION BY f.path ORDER BY p.ordinal DESC) AS nth
    FROM pr_history p JOIN branches b ON b.branch = p.branch JOIN file_changes f ON f.merge_sha = p.merge_sha
    JOIN files t ON t.branch = p.branch AND t.path = f.path
    WHERE b.is_trunk AND p.touches_source AND p.title <> '' AND f.class = 'source'
)
SELECT title, max(merge_sha) AS sha, min(path) AS path FROM recent WHERE nth = 1
GROUP BY title ORDER BY max(ordinal) DESC LIMIT $1
