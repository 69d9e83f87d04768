-- The stems of `searched`: changes by `merge_sha`, and a tracker's records by `tracker` and `key`.
-- A lake of an earlier release has none stored until its next ingest.
CREATE TEMP TABLE searched_terms AS
SELECT s.id, t.title_terms, t.body_terms, t.name_terms
FROM searched s JOIN change_terms t ON t.year = s.year AND t.merge_sha = s.merge_sha WHERE $has_terms
UNION ALL
SELECT s.id, t.title_terms, t.body_terms, t.name_terms
FROM (SELECT * FROM searched WHERE key IS NOT NULL) s JOIN item_terms t ON t.tracker = s.tracker AND t.key = s.key AND t.kind = 'pr' WHERE $has_terms
UNION ALL
SELECT s.id, search_terms(coalesce(c.title, s.title)), search_terms(left(c.body, 10000)), name_terms(coalesce(c.files, s.files))
FROM searched s LEFT JOIN pr_history c ON c.merge_sha = s.merge_sha WHERE NOT $has_terms;
