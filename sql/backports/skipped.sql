-- Says what could not be checked for the rows of an answer.
--
-- takes: rows (a stage with the `verdict`, `reason` and `tries_pick` of each)
-- needs: {{rows}}, policies, $has_mirror, $synced_at
-- gives: skipped (one row for each thing and cause)

-- GitHub's data is stale if git has a change this much newer than the last sync. A nightly sync stays within it.
SET max_sync_lag = INTERVAL '1 day';

CREATE TEMP TABLE skipped WITH (role = 'skipped') AS
SELECT DISTINCT 'trial_cherry_pick' AS leg, 'no_mirror' AS cause
FROM {{rows}} WHERE NOT $has_mirror AND tries_pick AND verdict = 'gap'
UNION ALL
SELECT 'open_backports', 'no_forge_data'
FROM (SELECT count(*) AS items FROM gh_items) CROSS JOIN (SELECT count(*) AS records FROM tracker_items WHERE kind = 'pr')
WHERE items + records = 0 AND $synced_at IS NULL
UNION ALL
SELECT 'recent_labels_and_backports', 'forge_stale' FROM policies
WHERE $synced_at IS NOT NULL AND is_trunk AND as_of > $synced_at + $max_sync_lag
UNION ALL
SELECT DISTINCT 'some_hunks', reason FROM {{rows}} WHERE reason IN ('diff_unread', 'file_unreadable');
