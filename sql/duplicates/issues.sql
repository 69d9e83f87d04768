-- The issues that read like `draft_issue`.
--
-- One part of a score is the share of the draft's title that an issue has. The other is the share of the draft's
-- other words. Each word is weighted by its rarity.
--
-- needs: draft_issue, issues, $assumed_unrelated_items, $duplicate_percent, $duplicate_window, $has_terms, $issue
-- needs: $related_percent, $stemmed_body_characters
-- gives: issue_words (one row for each word of the draft)
-- gives: similar_issues (one row for each issue that shares a word, with its verdict and `rank`)

-- include: shared/issues.sql
-- include: shared/constants/stemmed_body.sql
-- include: duplicates/rarity.sql

-- Bounds the work for a long draft. The words of its title are kept first.
SET max_issue_words = 200;
-- The most rows that an op lists.
SET max_similar_issues = 200;
-- The two parts are equal, so a title alone stays under the default threshold of a duplicate, 0.55.
SET issue_title_weight = 0.5;
SET issue_text_weight = 0.5;
-- What a word of the draft's title counts if the issue has it only in its body.
SET title_word_in_body_weight = 0.4;
-- A text of fewer words than this proves little, so its share shrinks in proportion.
SET enough_text_words = 5.0;
-- A long text has some of any words. The share shrinks if an issue has more bytes of terms than this for each word.
SET expected_bytes_per_word = 30.0;
-- Two reports of one bug never share all their words, so this share of the text counts as all of it.
SET full_text_share = 0.7;
-- A duplicate must have this share of the text, whatever the threshold is set to.
SET min_duplicate_text_share = 0.2;

CREATE TEMP TABLE issue_words AS
SELECT
    CAST(row_number() OVER (ORDER BY t['title'] DESC, t['prose'] DESC, t['pasted'] DESC, t['term']) AS BIGINT) AS term_id,
    t['term'] AS term, t['title'] > 0 AS in_title
FROM (SELECT unnest(task_terms(text)) AS t FROM draft_issue) WHERE strpos(t['term'], ' ') = 0
ORDER BY term_id LIMIT $max_issue_words;

-- One row for each issue and word of the draft that it has. `bisect-candidates` gives this stage a time limit by its
-- name, and shows that name in `skipped`.
CREATE TEMP TABLE duplicate_check AS
WITH
word_list AS (
    SELECT CAST(string_agg(term, ',' ORDER BY term_id) AS VARCHAR) AS terms FROM issue_words HAVING count(*) > 0
),
issue_terms AS (
    SELECT i.key, t.title_terms, t.body_terms
    FROM issues i JOIN item_terms t ON t.tracker = i.tracker AND t.key = i.key AND t.kind = 'issue' WHERE $has_terms
    UNION ALL
    SELECT key, search_terms(title), search_terms(left(body, $stemmed_body_characters)) FROM issues WHERE NOT $has_terms
),
hits AS (
    SELECT key, title_terms, octet_length(body_terms) AS length,
        unnest(term_hits(concat_ws(' ', title_terms, body_terms), q.terms)) AS hit
    FROM word_list q CROSS JOIN issue_terms WHERE coalesce(key <> $issue, true)
)
SELECT h.key, h.length, w.term_id, strpos(concat(' ', h.title_terms, ' '), concat(' ', w.term, ' ')) > 0 AS in_title
FROM issue_words w JOIN (SELECT *, hit['term'] AS term_id FROM hits) h ON h.term_id = w.term_id;

CREATE TEMP TABLE similar_issues AS
WITH
word_weights AS (
    SELECT w.term_id, w.in_title, rarity(coalesce(m.issues, 0), n.issues + $assumed_unrelated_items) AS weight
    FROM (SELECT count(*) AS issues FROM issues) n CROSS JOIN issue_words w
    LEFT JOIN (SELECT term_id, count(*) AS issues FROM duplicate_check GROUP BY term_id) m ON m.term_id = w.term_id
),
word_shares AS (
    SELECT term_id, in_title, weight / sum(weight) OVER (PARTITION BY in_title) AS share,
        count(*) OVER (PARTITION BY in_title) AS words
    FROM word_weights
),
issue_shares AS (
    SELECT m.key,
        sum(CASE
            WHEN NOT s.in_title THEN 0
            WHEN m.in_title THEN s.share
            ELSE $title_word_in_body_weight * s.share
        END) AS title_share,
        sum(CASE
            WHEN s.in_title THEN 0
            ELSE s.share * least(1, s.words / $enough_text_words)
                * least(1, sqrt($expected_bytes_per_word * s.words / (m.length + 1)))
        END) AS text_share
    FROM word_shares s JOIN duplicate_check m ON m.term_id = s.term_id GROUP BY m.key
),
best AS (
    SELECT *, $issue_title_weight * title_share + $issue_text_weight * least(1, text_share / $full_text_share) AS score
    FROM issue_shares ORDER BY score DESC, key LIMIT $max_similar_issues
),
judged AS (
    SELECT b.*, i.* EXCLUDE (key),
        100 * b.score >= $duplicate_percent AND b.text_share >= $min_duplicate_text_share AS is_same,
        coalesce(i.state <> 'open' AND i.closed_at < n.as_of - $duplicate_window, false) AS is_old
    FROM best b JOIN issues i ON i.key = b.key
    CROSS JOIN (
        SELECT max(at) AS as_of FROM (SELECT as_of AS at FROM branches UNION ALL SELECT closed_at FROM issues)
    ) n
)
SELECT
    key, tracker, state, title, closed_at, url, round(score, 3) AS score, is_same,
    CASE
        WHEN is_same AND NOT is_old THEN 'duplicate_of'
        WHEN 100 * score >= $related_percent THEN 'related'
        ELSE 'none'
    END AS verdict,
    array_remove_all([
        CASE WHEN title_share > 0 THEN concat(CAST(round(100 * title_share) AS BIGINT), '% of the title') ELSE '' END,
        CASE WHEN text_share > 0 THEN concat(CAST(round(100 * text_share) AS BIGINT), '% of the text') ELSE '' END,
        CASE WHEN is_same AND is_old THEN 'closed too long ago to be a duplicate' ELSE '' END
    ], '') AS evidence,
    row_number() OVER (ORDER BY is_same AND NOT is_old DESC, score DESC, closed_at DESC, key) AS rank
FROM judged;
