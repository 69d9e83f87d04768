-- The past changes whose messages read most like the task vote for the source files that they touched.
--
-- The weights were tuned on real issues (docs/figures.md).
--
-- needs: mainline, query_terms, query_text, searched_files, $mass_change, $has_terms, $stemmed_body_characters
-- gives: recent_changes (one row for each recent change to source that is not a mass change)
-- gives: message_terms (one row for each of those changes)
-- gives: history_scores (one row for each file that got a vote)

-- include: shared/tip.sql
-- include: shared/constants/stemmed_body.sql
-- include: context/query.sql
-- include: context/code_search.sql

-- These bound the work: how many messages are read, and how many characters of the terms of each.
SET max_recent_changes = 5000;
SET message_term_characters = 1000;
-- How many of the best changes vote.
SET max_voting_changes = 30;
-- BM25's k1 and b for a message, and the length of terms, in characters, that stands for the average.
SET message_k1 = 1.2;
SET message_b = 0.5;
SET usual_message_length = 120.0;

CREATE TEMP TABLE recent_changes AS
SELECT c.merge_sha, c.pr_number, c.title, c.merged_at, c.ordinal, c.year, c.files
FROM (SELECT merge_sha FROM mainline ORDER BY ordinal DESC LIMIT $max_recent_changes) l
JOIN pr_history c ON c.merge_sha = l.merge_sha
WHERE c.touches_source AND cardinality(c.files) <= $mass_change;

CREATE TEMP TABLE message_terms AS
SELECT merge_sha, title_terms, rtrim(concat(title_terms, ' ', left(body_terms, $message_term_characters))) AS terms
FROM (
    SELECT t.merge_sha, t.title_terms, t.body_terms
    FROM recent_changes c JOIN change_terms t ON t.year = c.year AND t.merge_sha = c.merge_sha WHERE $has_terms
    UNION ALL
    -- A lake that an earlier release wrote has no stored terms until its next ingest.
    SELECT c.merge_sha, search_terms(c.title), search_terms(left(c.body, $stemmed_body_characters))
    FROM recent_changes r JOIN pr_history c ON c.merge_sha = r.merge_sha WHERE NOT $has_terms
);

CREATE TEMP TABLE message_postings AS
WITH
message_hits AS (
    SELECT merge_sha, length(terms) AS length, unnest(term_hits(terms, (SELECT terms FROM query_text))) AS hit
    FROM message_terms
)
SELECT merge_sha, length, hit['term'] AS term, hit['count'] AS count FROM message_hits;

CREATE TEMP TABLE history_scores AS
WITH
weights AS (
    SELECT q.term, q.weight * rarity(count(*), (SELECT count(*) FROM recent_changes)) AS weight
    FROM query_terms q JOIN message_postings p ON p.term = q.term GROUP BY q.term, q.weight
),
most_similar AS (
    SELECT p.merge_sha,
        sum(
            w.weight * p.count
                / (p.count + $message_k1 * (1 - $message_b + $message_b * p.length / $usual_message_length))
        ) AS score
    FROM weights w JOIN message_postings p ON p.term = w.term
    GROUP BY p.merge_sha ORDER BY score DESC, p.merge_sha LIMIT $max_voting_changes
),
touched AS (
    SELECT l.merge_sha, l.score, unnest(c.files) AS path
    FROM most_similar l JOIN recent_changes c ON c.merge_sha = l.merge_sha
),
-- A change's vote is split among its files, and follows a file that was renamed since.
votes AS (
    SELECT coalesce(a.lineage, t.path) AS lineage, t.score * t.score / count(*) OVER (PARTITION BY t.merge_sha) AS vote
    FROM (SELECT * FROM touched WHERE file_class(path) = 'source') t LEFT JOIN path_aliases a ON a.path = t.path
)
SELECT f.file, sum(v.vote) AS score
FROM votes v
JOIN (path_aliases a RIGHT JOIN searched_files f ON f.path = a.path) ON v.lineage = coalesce(a.lineage, f.path)
GROUP BY f.file;
