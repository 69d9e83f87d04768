-- What a draft could not be compared with.
--
-- needs: draft_paths, pulls, tip, $duplicate_window, $has_repo, $synced_at
-- gives: skipped_pulls (one row for each missing source and its cause)

-- If GitHub was last read this long before the newest commit, open pull requests are probably missing.
SET max_sync_lag = INTERVAL '1 day';

CREATE TEMP TABLE skipped_pulls WITH (role = 'skipped') AS
SELECT 'open_pull_requests' AS leg, 'no_forge_data' AS cause
FROM (SELECT count(*) AS records FROM tracker_items WHERE kind = 'pr')
CROSS JOIN (SELECT count(*) AS items FROM gh_items)
WHERE records + items = 0 AND $synced_at IS NULL
UNION ALL
SELECT 'open_pull_requests', 'forge_stale' FROM tip WHERE $synced_at < as_of - $max_sync_lag
UNION ALL
-- They count by their titles and files, but their code is not there.
SELECT DISTINCT 'code_of_merged_pull_requests', 'clone_behind'
FROM tip t CROSS JOIN pulls p WHERE p.tracker = 'github' AND p.state = 'merged' AND p.at > t.tip_at
UNION ALL
SELECT 'merged_changes', CASE WHEN $has_repo THEN 'trunk_not_readable' ELSE 'no_repo' END
FROM (SELECT count(*) AS trunks FROM branches WHERE is_trunk) WHERE trunks = 0
UNION ALL
-- An incomplete list of files matters only if the draft has paths, and the pull could be its duplicate.
SELECT DISTINCT
    CASE WHEN p.merge_sha IS NULL THEN 'files_of_some_pull_requests' ELSE 'files_of_older_changes' END,
    CASE WHEN p.merge_sha IS NULL THEN 'paths_maybe_cut' ELSE 'diff_unread' END
FROM (SELECT 1 FROM draft_paths LIMIT 1) CROSS JOIN tip t CROSS JOIN pulls p
WHERE p.is_files_cut AND (p.state = 'open' OR (p.merge_sha IS NOT NULL AND p.at >= t.as_of - $duplicate_window));
