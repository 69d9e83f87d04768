-- A link to a hidden change loses its target. It is dropped if it was inferred by comparing the two changes, since
-- no message that the caller can read states it.
--
-- gives: result (each row of `links` that the caller may read)

SELECT t.* REPLACE (
    CASE WHEN c.merge_sha IS NOT NULL OR t.target_merge_sha IS NULL THEN t.target_sha END AS target_sha,
    CASE WHEN c.merge_sha IS NOT NULL OR t.target_merge_sha IS NULL THEN t.target_number END AS target_number,
    c.merge_sha AS target_merge_sha
)
FROM shared t LEFT JOIN pr_history c ON c.merge_sha = t.target_merge_sha
WHERE c.merge_sha IS NOT NULL OR t.evidence NOT IN ('change_id', 'same_author_date', 'same_subject')
