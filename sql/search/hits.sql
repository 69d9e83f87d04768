-- The best of the documents that pass the filters. A backport is folded into its original if that is a hit too.
--
-- needs: documents, mainline, scores, tip, $all_words, $author, $branch, $label, $limit, $path, $since, $state, $until
-- gives: passing (one row for each hit, listed or not)
-- gives: listed (one row for each hit to list, with its `rank`)

-- include: shared/tip.sql
-- include: search/scores.sql

-- `$path` is a file or a folder. A file counts under every name that it has had.
CREATE TEMP TABLE on_path AS
WITH
names AS (
    SELECT CAST($path AS VARCHAR) AS name
    UNION
    SELECT b.path FROM path_aliases a JOIN path_aliases b ON b.lineage = a.lineage WHERE a.path = $path
),
touched AS (SELECT d.id, unnest(coalesce(d.files, [d.path])) AS path FROM scores s JOIN documents d ON d.id = s.id)
SELECT DISTINCT t.id FROM names n JOIN touched t ON t.path = n.name OR starts_with(t.path, concat(n.name, '/'))
WHERE $path IS NOT NULL;

CREATE TEMP TABLE on_branch AS
SELECT d.id FROM mainline l JOIN documents d ON d.merge_sha = l.merge_sha WHERE $branch IS NOT NULL
UNION ALL
-- An issue is on no branch, so it is always kept.
SELECT d.id
FROM tip t CROSS JOIN (SELECT array_agg(branch) AS names FROM branches) n CROSS JOIN documents d
WHERE $branch IS NOT NULL AND d.merge_sha IS NULL
    AND (d.kind = 'issue' OR CASE WHEN d.branch IS NULL THEN t.is_trunk ELSE branch_for(d.branch, n.names) = t.branch END);

CREATE TEMP TABLE filtered AS
SELECT d.* EXCLUDE (files, author_names), s.score
FROM scores s JOIN documents d ON d.id = s.id
LEFT JOIN on_path p ON p.id = d.id
LEFT JOIN on_branch b ON b.id = d.id
WHERE (s.has_all_words OR NOT $all_words)
    AND ($path IS NULL OR p.id IS NOT NULL)
    AND ($branch IS NULL OR b.id IS NOT NULL)
    AND ($since IS NULL OR d.date >= $since)
    AND ($until IS NULL OR d.date < $until)
    AND ($state IS NULL OR d.state = $state)
    AND ($author IS NULL OR contains(lower(d.author_names), $author))
    AND ($label IS NULL OR array_has(string_to_array(lower(array_to_string(d.labels, chr(10))), chr(10)), $label));

-- A backport stays if it fits better by far, as it does when the query is its own number or its branch.
SET folded_score_ratio = 1.25;

CREATE TEMP TABLE folded AS
SELECT DISTINCT copy.id, copy.branch, original.id AS original_id
FROM filtered copy JOIN links l ON l.merge_sha = copy.id JOIN filtered original ON original.id = l.target_merge_sha
WHERE l.kind = 'backport_of' AND l.evidence <> 'same_subject' AND copy.branch <> original.branch
    AND original.date < copy.date AND copy.score <= $folded_score_ratio * original.score;

CREATE TEMP TABLE passing AS SELECT f.* FROM folded x RIGHT ANTI JOIN filtered f ON f.id = x.id;

CREATE TEMP TABLE listed AS
WITH
best AS (
    SELECT *, CAST(row_number() OVER (ORDER BY score DESC, date DESC NULLS LAST, id) AS BIGINT) AS rank
    FROM passing ORDER BY rank LIMIT $limit
),
copies AS (
    SELECT original_id, array_sort(array_agg(DISTINCT arrow_cast(branch, 'Utf8'))) AS backported_to
    FROM folded GROUP BY original_id
)
SELECT b.*, c.backported_to FROM best b LEFT JOIN copies c ON c.original_id = b.id;
