-- The first few of `relevant_reviews` for each change. Comments that open a thread come before replies.
--
-- needs: relevant_reviews, $reviews_per_pr
-- gives: change_reviews (one row for each change that has a relevant comment)

CREATE TEMP TABLE change_reviews AS
SELECT merge_sha,
    array_agg(
        named_struct('author', author, 'path', path, 'line', line, 'body', body, 'url', url) ORDER BY rank
    ) AS reviews
FROM (
    SELECT *, row_number() OVER (PARTITION BY merge_sha ORDER BY in_reply_to IS NOT NULL, created_at, url) AS rank
    FROM relevant_reviews
)
WHERE rank <= $reviews_per_pr
GROUP BY merge_sha;
