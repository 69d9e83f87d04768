-- The issues that read like `draft_issue`. Half of a score is the share of its title that an issue has, and
-- half the share of its other words, each word weighted by its rarity. So a title alone stays under 0.55.

CREATE TEMP TABLE issue_words AS
SELECT CAST(row_number() OVER (ORDER BY t['title'] DESC, t['prose'] DESC, t['pasted'] DESC, t['term']) AS BIGINT) AS place, t['term'] AS term, t['title'] > 0 AS in_title
FROM (SELECT unnest(task_terms(text)) AS t FROM draft_issue) WHERE strpos(t['term'], ' ') = 0
ORDER BY place LIMIT 200;

CREATE TEMP TABLE duplicate_check AS
WITH
query AS (SELECT CAST(string_agg(term, ',' ORDER BY place) AS VARCHAR) AS terms FROM issue_words HAVING count(*) > 0),
texts AS (
    SELECT i.key, t.title_terms, t.body_terms FROM issues i JOIN item_terms t ON t.tracker = i.tracker AND t.key = i.key AND t.kind = 'issue' WHERE $has_terms
    UNION ALL
    SELECT key, search_terms(title), search_terms(left(body, 10000)) FROM issues WHERE NOT $has_terms
),
hits AS (
    SELECT key, title_terms, octet_length(body_terms) AS length, unnest(term_hits(concat_ws(' ', title_terms, body_terms), q.terms)) AS hit
    FROM query q CROSS JOIN texts WHERE coalesce(key <> $issue, true)
)
SELECT h.key, h.length, w.place, strpos(concat(' ', h.title_terms, ' '), concat(' ', w.term, ' ')) > 0 AS in_title
FROM issue_words w JOIN (SELECT *, hit['term'] AS place FROM hits) h ON h.place = w.place;

CREATE TEMP TABLE alike_issues AS
WITH
weights AS (
    SELECT w.place, w.in_title, rarity(coalesce(m.issues, 0), n.issues + 30) AS weight
    FROM (SELECT count(*) AS issues FROM issues) n CROSS JOIN issue_words w
    LEFT JOIN (SELECT place, count(*) AS issues FROM duplicate_check GROUP BY place) m ON m.place = w.place
),
shares AS (
    SELECT place, in_title, weight / sum(weight) OVER (PARTITION BY in_title) AS share, count(*) OVER (PARTITION BY in_title) AS words FROM weights
),
-- A long text has some of any words, and a text of few words proves little.
parts AS (
    SELECT m.key,
        sum(CASE WHEN NOT s.in_title THEN 0 WHEN m.in_title THEN s.share ELSE 0.4 * s.share END) AS title_share,
        sum(CASE WHEN s.in_title THEN 0 ELSE s.share * least(1, s.words / 5.0) * least(1, sqrt(30.0 * s.words / (m.length + 1))) END) AS text_share
    FROM shares s JOIN duplicate_check m ON m.place = s.place GROUP BY m.key
),
best AS (
    SELECT *, 0.5 * title_share + 0.5 * least(1, text_share / 0.7) AS score FROM parts ORDER BY score DESC, key LIMIT 200
),
judged AS (
    SELECT b.*, i.* EXCLUDE (key), 100 * b.score >= $duplicate_percent AND b.text_share >= 0.2 AS is_same,
        coalesce(i.state <> 'open' AND i.closed_at < n.as_of - $duplicate_window, false) AS is_old
    FROM best b JOIN issues i ON i.key = b.key
    CROSS JOIN (SELECT max(at) AS as_of FROM (SELECT as_of AS at FROM branches UNION ALL SELECT closed_at FROM issues)) n
)
SELECT
    key, tracker, state, title, closed_at, url, round(score, 3) AS score, is_same,
    CASE WHEN is_same AND NOT is_old THEN 'duplicate_of' WHEN 100 * score >= $related_percent THEN 'related' ELSE 'none' END AS verdict,
    array_remove_all([
        CASE WHEN title_share > 0 THEN concat(CAST(round(100 * title_share) AS BIGINT), '% of the title') ELSE '' END,
        CASE WHEN text_share > 0 THEN concat(CAST(round(100 * text_share) AS BIGINT), '% of the text') ELSE '' END,
        CASE WHEN is_same AND is_old THEN 'closed too long ago to be a duplicate' ELSE '' END
    ], '') AS evidence,
    row_number() OVER (ORDER BY is_same AND NOT is_old DESC, score DESC, closed_at DESC, key) AS place
FROM judged;
