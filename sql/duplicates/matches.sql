-- The words, files and issues that each of `pulls` shares with `draft`.
--
-- needs: closings, corpus, draft, draft_issues, pulls, pulls_terms, $mass_change
-- gives: draft_terms (one row for each word of the draft's `title` and symbols, or of a file's `name`)
-- gives: term_weights (the same rows, each with a weight by its rarity)
-- gives: term_matches (one row for each pull and word that it has in its title, body or file names)
-- gives: draft_paths (one row for each file of the draft and name that it has had)
-- gives: path_matches (one row for each pull and file of the draft that it touched)
-- gives: issue_matches (one row for each pull that closes one of the draft's issues)

-- include: duplicates/pulls.sql
-- include: shared/terms.sql (searched = pulls)

-- Bounds the work for a draft with a great many files or symbols.
SET max_draft_terms = 400;

-- `is_beyond_paths` marks a word that says more than the draft's paths already do.
CREATE TEMP TABLE draft_terms AS
WITH
words AS (
    SELECT 'title' AS field, unnest(string_to_array(search_terms(concat_ws(' ', title, symbols)), ' ')) AS term
    FROM draft
    UNION
    SELECT 'name', unnest(string_to_array(name_terms(paths), ' ')) FROM draft
),
path_words AS (
    SELECT DISTINCT unnest(string_to_array(search_terms(array_to_string(paths, ' ')), ' ')) AS term FROM draft
)
SELECT
    t.field, t.term, CAST(row_number() OVER (PARTITION BY t.field ORDER BY t.term) AS BIGINT) AS term_id,
    p.term IS NULL AS is_beyond_paths
FROM words t LEFT JOIN path_words p ON p.term = t.term WHERE t.term <> ''
QUALIFY term_id <= $max_draft_terms;

CREATE TEMP TABLE term_matches AS
WITH
term_lists AS (
    SELECT
        CAST(string_agg(term, ',' ORDER BY term_id) FILTER (WHERE field = 'title') AS VARCHAR) AS title,
        CAST(string_agg(term, ',' ORDER BY term_id) FILTER (WHERE field = 'name') AS VARCHAR) AS name
    FROM draft_terms
),
hits AS (
    SELECT id, 'title' AS field, false AS in_body, unnest(term_hits(title_terms, q.title)) AS hit
    FROM term_lists q CROSS JOIN pulls_terms
    UNION ALL
    SELECT id, 'title', true, unnest(term_hits(body_terms, q.title)) FROM term_lists q CROSS JOIN pulls_terms
    UNION ALL
    SELECT id, 'name', false, unnest(term_hits(name_terms, q.name)) FROM term_lists q CROSS JOIN pulls_terms
)
SELECT id, field, in_body, hit['term'] AS term_id FROM hits;

CREATE TEMP TABLE term_weights AS
SELECT t.*, rarity(coalesce(m.pulls, 0), c.size) / c.rarest AS weight
FROM corpus c CROSS JOIN draft_terms t
LEFT JOIN (SELECT field, term_id, count(*) AS pulls FROM term_matches WHERE NOT in_body GROUP BY field, term_id) m
    ON m.field = t.field AND m.term_id = t.term_id;

-- A test is a main file only in a draft that has nothing else.
CREATE TEMP TABLE draft_paths AS
WITH
classified AS (
    SELECT path, file_class(path) <> 'test' OR bool_and(file_class(path) = 'test') OVER () AS is_main
    FROM (SELECT unnest(paths) AS path FROM draft)
)
SELECT p.*, coalesce(b.path, p.path) AS alias
FROM classified p LEFT JOIN path_aliases a ON a.path = p.path LEFT JOIN path_aliases b ON b.lineage = a.lineage;

CREATE TEMP TABLE pull_files AS SELECT id, unnest(files) AS path FROM pulls WHERE cardinality(files) <= $mass_change;

-- `recency_rank` is 1 for the last pull that touched the file.
CREATE TEMP TABLE path_matches AS
SELECT id, path, is_main, row_number() OVER (PARTITION BY path ORDER BY id) AS recency_rank,
    count(*) OVER (PARTITION BY path) AS pulls
FROM (
    SELECT DISTINCT f.id, d.path, d.is_main
    FROM draft_paths d
    JOIN pull_files f ON f.path = d.alias
);

-- Each part is an inner join with `draft_issues`, so the engine plans none of them if the draft closes nothing.
CREATE TEMP TABLE issue_matches AS
SELECT id, array_agg(DISTINCT key ORDER BY key) AS keys
FROM (
    -- A merged change.
    SELECT p.id, c.key
    FROM draft_issues d JOIN closings c ON c.key = d.key AND NOT c.is_mention JOIN pulls p ON p.merge_sha = c.merge_sha
    UNION ALL
    -- A record that links to the issue, or has its key in the title.
    SELECT p.id, d.key
    FROM draft_issues d JOIN pulls p ON p.merge_sha IS NULL
        AND (array_has(p.issues, d.key) OR (strpos(d.key, '-') > 0 AND array_has(tokens(p.title), lower(d.key))))
    UNION ALL
    -- A tracker's record whose text has a closing keyword.
    SELECT p.id, d.key
    FROM draft_issues d
    JOIN (
        SELECT tracker, key, unnest(closed_issues(concat_ws(' ', title, body))) AS issue
        FROM tracker_items WHERE kind = 'pr'
    ) r ON r.issue = d.key
    JOIN pulls p ON p.tracker = r.tracker AND p.key = upper(r.key)
)
GROUP BY id;
