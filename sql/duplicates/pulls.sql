-- The pull requests and changes of `tip` that `draft` is compared with. `id` counts back from the newest.

CREATE TEMP TABLE pulls AS
WITH
merged AS (
    SELECT c.* FROM tip t JOIN pr_history c ON reaches(t.reach, c.ordinal) WHERE c.branch = t.branch OR NOT t.is_trunk
),
records AS (
    SELECT 'github' AS tracker, CAST(number AS VARCHAR) AS key, number, state, title, base_branch, head_sha, files, is_files_cut,
        CAST(linked_issues AS VARCHAR[]) AS issues, coalesce(closed_at, updated_at) AS at, url
    FROM gh_items WHERE kind = 'pr' AND (state <> 'merged' OR closed_at > (SELECT max(tip_at) FROM tip))
    UNION ALL
    SELECT r.tracker, upper(r.key), r.number, r.state, r.title, r.base_branch, NULL, r.files, false, r.fixes, coalesce(r.closed_at, r.created_at), r.url
    FROM (SELECT * FROM tracker_items WHERE kind = 'pr') r
    LEFT ANTI JOIN (SELECT pr_number AS number FROM pr_history UNION ALL SELECT number FROM gh_items WHERE kind = 'pr') k ON k.number = r.number
),
every AS (
    SELECT merge_sha, year, NULL AS tracker, NULL AS key, pr_number, 'merged' AS state, title, NULL AS head_sha, files,
        diff_read = 'none' AS is_files_cut, NULL AS issues, merged_at AS at, ordinal, NULL AS url
    FROM merged
    UNION ALL
    SELECT NULL, NULL, r.tracker, r.key, r.number, r.state, r.title, r.head_sha, r.files, r.is_files_cut OR r.files IS NULL, r.issues, r.at, r.number AS ordinal, r.url
    FROM records r LEFT JOIN tip t ON true
    WHERE (coalesce(r.base_branch = t.branch, true) OR ltrim(r.base_branch, 'v') = t.version) AND (r.state <> 'closed' OR coalesce(r.at >= t.as_of - $closed_window, true))
)
SELECT CAST(row_number() OVER (ORDER BY at DESC, ordinal DESC) AS BIGINT) AS id, * EXCLUDE (ordinal) FROM every;

-- include: shared/terms.sql with searched=pulls

-- A word of a short history is not yet known to be rare, so 30 changes are assumed that lack it.
CREATE TEMP TABLE corpus AS
SELECT count(*) + 30 AS size, rarity(1, greatest(count(*), 1000)) AS rarest FROM pulls;

CREATE TEMP TABLE draft_terms AS
WITH
terms AS (
    SELECT 'title' AS field, unnest(string_to_array(search_terms(concat_ws(' ', title, symbols)), ' ')) AS term FROM draft
    UNION
    SELECT 'name', unnest(string_to_array(name_terms(paths), ' ')) FROM draft
),
in_paths AS (SELECT DISTINCT unnest(string_to_array(search_terms(array_to_string(paths, ' ')), ' ')) AS term FROM draft)
SELECT t.field, t.term, CAST(row_number() OVER (PARTITION BY t.field ORDER BY t.term) AS BIGINT) AS place, p.term IS NULL AS is_own
FROM terms t LEFT JOIN in_paths p ON p.term = t.term WHERE t.term <> ''
QUALIFY place <= 400;

CREATE TEMP TABLE term_matches AS
WITH
query AS (
    SELECT
        CAST(string_agg(term, ',' ORDER BY place) FILTER (WHERE field = 'title') AS VARCHAR) AS title,
        CAST(string_agg(term, ',' ORDER BY place) FILTER (WHERE field = 'name') AS VARCHAR) AS name
    FROM draft_terms
),
hits AS (
    SELECT id, 'title' AS field, false AS in_body, unnest(term_hits(title_terms, q.title)) AS hit FROM query q CROSS JOIN pulls_terms
    UNION ALL
    SELECT id, 'title', true, unnest(term_hits(body_terms, q.title)) FROM query q CROSS JOIN pulls_terms
    UNION ALL
    SELECT id, 'name', false, unnest(term_hits(name_terms, q.name)) FROM query q CROSS JOIN pulls_terms
)
SELECT id, field, in_body, hit['term'] AS place FROM hits;

CREATE TEMP TABLE term_weights AS
SELECT t.*, rarity(coalesce(m.pulls, 0), c.size) / c.rarest AS weight
FROM corpus c CROSS JOIN draft_terms t
LEFT JOIN (SELECT field, place, count(*) AS pulls FROM term_matches WHERE NOT in_body GROUP BY field, place) m ON m.field = t.field AND m.place = t.place;

-- Tests count only in a change that has nothing else. A file is known by each name that it has had.
CREATE TEMP TABLE draft_paths AS
WITH
paths AS (SELECT path, file_class(path) <> 'test' OR bool_and(file_class(path) = 'test') OVER () AS is_main FROM (SELECT unnest(paths) AS path FROM draft))
SELECT p.*, coalesce(b.path, p.path) AS alias
FROM paths p LEFT JOIN path_aliases a ON a.path = p.path LEFT JOIN path_aliases b ON b.lineage = a.lineage;

CREATE TEMP TABLE path_matches AS
SELECT id, path, is_main, row_number() OVER (PARTITION BY path ORDER BY id) AS turn, count(*) OVER (PARTITION BY path) AS pulls
FROM (
    SELECT DISTINCT f.id, d.path, d.is_main
    FROM draft_paths d JOIN (SELECT id, unnest(files) AS path FROM pulls WHERE cardinality(files) <= $mass_change) f ON f.path = d.alias
);

CREATE TEMP TABLE issue_matches AS
SELECT id, array_agg(DISTINCT key ORDER BY key) AS keys
FROM (
    SELECT p.id, c.key FROM draft_issues d JOIN closings c ON c.key = d.key AND NOT c.is_mention JOIN pulls p ON p.merge_sha = c.merge_sha
    UNION ALL
    SELECT p.id, d.key FROM draft_issues d JOIN pulls p
        ON p.merge_sha IS NULL AND (array_has(p.issues, d.key) OR (strpos(d.key, '-') > 0 AND array_has(tokens(p.title), lower(d.key))))
    UNION ALL
    SELECT p.id, d.key
    FROM draft_issues d
    JOIN (SELECT tracker, key, unnest(closed_issues(concat_ws(' ', title, body))) AS issue FROM tracker_items WHERE kind = 'pr') r ON r.issue = d.key
    JOIN pulls p ON p.tracker = r.tracker AND p.key = upper(r.key)
)
GROUP BY id;
