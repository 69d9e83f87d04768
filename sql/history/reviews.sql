-- The first few of `fitting_reviews` for each change, those that open a thread first.
CREATE TEMP TABLE change_reviews AS
SELECT merge_sha, array_agg(named_struct('author', author, 'path', path, 'line', line, 'body', body, 'url', url) ORDER BY place) AS reviews
FROM (SELECT *, row_number() OVER (PARTITION BY merge_sha ORDER BY in_reply_to IS NOT NULL, created_at, url) AS place FROM fitting_reviews)
WHERE place <= $reviews_per_pr
GROUP BY merge_sha;
