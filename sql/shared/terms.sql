-- The search terms of the titles, descriptions and file names of some changes and pull requests.
--
-- takes: searched (a stage with an `id` for each change, by `merge_sha`, or tracker record, by `tracker` and `key`)
-- needs: {{searched}}, $has_terms, $stemmed_body_characters
-- gives: {{searched}}_terms (one row for each `id` that has terms)

-- include: shared/constants/stemmed_body.sql

CREATE TEMP TABLE {{searched}}_terms AS
SELECT s.id, t.title_terms, t.body_terms, t.name_terms
FROM {{searched}} s JOIN change_terms t ON t.year = s.year AND t.merge_sha = s.merge_sha
WHERE $has_terms
UNION ALL
SELECT s.id, t.title_terms, t.body_terms, t.name_terms
FROM (SELECT * FROM {{searched}} WHERE key IS NOT NULL) s
JOIN item_terms t ON t.tracker = s.tracker AND t.key = s.key AND t.kind = 'pr'
WHERE $has_terms
UNION ALL
-- A lake that an earlier release wrote has no stored terms until its next ingest.
SELECT
    s.id, search_terms(coalesce(c.title, s.title)), search_terms(left(c.body, $stemmed_body_characters)),
    name_terms(coalesce(c.files, s.files))
FROM {{searched}} s LEFT JOIN pr_history c ON c.merge_sha = s.merge_sha
WHERE NOT $has_terms;
