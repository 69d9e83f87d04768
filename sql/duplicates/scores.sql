-- The rule that scores `pulls`. Each part is from 0 to 1, but for `rare_words`.

CREATE TEMP TABLE overlaps AS
WITH
totals AS (
    SELECT sum(weight) FILTER (WHERE field = 'title') AS title, sum(weight) FILTER (WHERE field = 'name') AS name FROM term_weights
),
by_terms AS (
    SELECT m.id,
        sum(CASE WHEN m.field = 'title' AND NOT m.in_body THEN w.weight / t.title ELSE 0 END) AS words,
        sum(CASE WHEN m.field = 'title' AND NOT m.in_body AND w.is_own THEN w.weight ELSE 0 END) AS rare_words,
        sum(CASE WHEN m.in_body THEN w.weight / t.title ELSE 0 END) AS body,
        sum(CASE WHEN m.field = 'name' THEN w.weight / t.name ELSE 0 END) AS names,
        max(CASE WHEN m.field = 'name' THEN w.weight ELSE 0 END) AS rare_name
    FROM (totals t CROSS JOIN term_weights w) JOIN term_matches m ON m.field = w.field AND m.place = w.place GROUP BY m.id
),
path_weights AS (
    SELECT path, weight / sum(weight) OVER () AS share
    FROM (
        SELECT d.path, rarity(coalesce(max(m.pulls), 0), max(c.size)) AS weight
        FROM corpus c CROSS JOIN draft_paths d LEFT JOIN path_matches m ON m.path = d.path WHERE d.is_main GROUP BY d.path
    )
),
own_files AS (
    SELECT id, coalesce(nullif(count(*) FILTER (WHERE file_class(path) <> 'test'), 0), count(*)) AS main_files
    FROM (SELECT p.id, unnest(p.files) AS path FROM (SELECT DISTINCT id FROM path_matches) m JOIN pulls p ON p.id = m.id) GROUP BY id
),
by_paths AS (
    SELECT m.id, count(*) AS shared_files, 1 / sqrt(min(m.turn)) AS freshness,
        sqrt(coalesce(sum(w.share), 0) * least(1, count(w.share) * 1.0 / max(o.main_files))) AS paths
    FROM own_files o JOIN path_matches m ON m.id = o.id LEFT JOIN path_weights w ON w.path = m.path GROUP BY m.id
),
parts AS (
    SELECT p.* EXCLUDE (issues), i.keys, coalesce(f.shared_files, 0) AS shared_files,
        coalesce(t.words, 0) AS words, least(1.6, sqrt(coalesce(t.rare_words, 0))) AS rare_words, coalesce(t.body, 0) AS body,
        CASE WHEN cardinality(p.files) <= $mass_change THEN coalesce(t.names, 0) ELSE 0 END AS names,
        CASE WHEN cardinality(p.files) <= $mass_change THEN least(1, coalesce(t.rare_name, 0)) ELSE 0 END AS rare_name,
        coalesce(f.paths, 0) AS paths, coalesce(f.freshness, 0) AS freshness, CAST(i.id IS NOT NULL AS DOUBLE) AS issue,
        -- An open pull request is current, however long ago it was touched.
        CAST(least(p.id, CASE WHEN p.state = 'open' THEN 20 ELSE 8000 END) AS DOUBLE) AS distance
    FROM by_terms t RIGHT JOIN pulls p ON p.id = t.id LEFT JOIN by_paths f ON f.id = p.id LEFT JOIN issue_matches i ON i.id = p.id
    WHERE t.id IS NOT NULL OR f.id IS NOT NULL OR i.id IS NOT NULL
),
others AS (
    SELECT p.*, d.has_paths, d.is_for_other_branch, d.is_revert
    FROM (SELECT pr_number, paths IS NOT NULL AS has_paths, is_for_other_branch, regexp_like(title, '(?i)^revert\b') AS is_revert FROM draft) d CROSS JOIN parts p
    LEFT ANTI JOIN own_commits c ON c.sha = coalesce(p.head_sha, p.merge_sha)
    WHERE coalesce(p.pr_number <> d.pr_number, true)
)
SELECT *,
    -- Would its author want to look at it?
    (0.2 * rare_words + 0.05 * body + 0.164 * paths + 0.138 * freshness + 0.297 * names + 0.1 * words * paths * paths * least(1, rare_words))
        * (1 - 0.78 * ln(1 + distance / 150) / ln(1 + 8000.0 / 150)) / CASE WHEN has_paths THEN 1 ELSE 0.5 END AS nearness,
    -- Is it the same change? Rare files that were just edited say so, and so does the same title on the same files.
    (0.12 * words + 0.37 * paths + 0.32 * rare_name) * (1 - 0.9 * ln(1 + distance / 15) / ln(1 + 8000.0 / 15)) AS same_place,
    0.62 * power(words * paths, 2) * least(1, rare_words * rare_words / 1.3) AS same_title
FROM others;

-- The share of the edits that both make, for the likeliest few. An unmerged diff is in the clone, if at all.
CREATE TEMP TABLE line_overlaps AS
WITH
own AS (SELECT DISTINCT unnest(edit_keys(hunk)) AS edit FROM draft_hunks),
likeliest AS (
    SELECT o.* FROM (SELECT 1 FROM draft_hunks LIMIT 1) CROSS JOIN overlaps o WHERE o.shared_files > 0
    QUALIFY row_number() OVER (PARTITION BY o.state = 'merged' ORDER BY o.paths + o.nearness DESC, o.id) <= CASE WHEN o.state = 'merged' THEN 100 ELSE 10 END
),
texts AS (
    SELECT l.id, h.hunk FROM likeliest l JOIN (draft_paths d JOIN hunks h ON h.path = d.alias) ON h.year = l.year AND h.merge_sha = l.merge_sha
    UNION ALL
    SELECT id, h['hunk'] FROM (
        SELECT l.id, unnest(diff_hunks(branch_diff(l.head_sha, t.tip_sha))) AS h FROM tip t CROSS JOIN likeliest l WHERE l.head_sha IS NOT NULL
    )
)
SELECT e.id, count(o.edit) / sqrt(count(*) * greatest(max(t.edits), 3)) AS lines
FROM (SELECT count(*) AS edits FROM own) t CROSS JOIN (SELECT DISTINCT id, unnest(edit_keys(hunk)) AS edit FROM texts) e LEFT JOIN own o ON o.edit = e.edit
GROUP BY e.id;

CREATE TEMP TABLE alike_pulls AS
WITH
reverted AS (
    SELECT DISTINCT l.target_merge_sha AS merge_sha FROM links l
    JOIN tip t ON reaches(t.reach, l.ordinal) WHERE l.kind = 'reverts' AND l.target_merge_sha <> l.merge_sha
),
weighed AS (
    SELECT o.*, coalesce(l.lines, 0) AS lines,
        1 - (1 - same_place) * (1 - same_title) * (1 - issue * (0.5 + 0.3 * words)) * (1 - 0.9 * power(coalesce(l.lines, 0), 2)) AS likeness,
        CASE
            WHEN o.state = 'closed' THEN 'closed without merging'
            WHEN r.merge_sha IS NOT NULL THEN 'since reverted'
            WHEN o.is_revert <> regexp_like(o.title, '(?i)^revert\b') THEN 'only one of the two is a revert'
            WHEN o.is_for_other_branch THEN 'the draft targets another branch'
            WHEN o.state = 'merged' AND o.at < t.as_of - $duplicate_window THEN 'merged too long ago to be a duplicate'
        END AS doubt
    FROM line_overlaps l RIGHT JOIN overlaps o ON o.id = l.id LEFT JOIN reverted r ON r.merge_sha = o.merge_sha LEFT JOIN tip t ON true
),
judged AS (
    SELECT *, 100 * likeness >= $duplicate_percent AND ((words >= 1.0 / 3 AND paths > 0) OR issue > 0 OR lines >= 0.5) AS is_same FROM weighed
),
scored AS (
    SELECT *,
        CASE
            WHEN is_same THEN likeness
            -- The same title, issue or edits are related at any age.
            ELSE 0.54 * least(1, greatest(
                nearness + 0.4 * (issue + lines), 0.85 * greatest(issue, lines),
                (0.45 * power(words, 2) + CASE WHEN paths > 0 THEN 0.3 * power(words, 4) ELSE 0 END) * least(1, 1.2 * rare_words)
            ))
        END AS score
    FROM judged
)
SELECT
    pr_number, merge_sha, key, state, title, CASE WHEN state <> 'open' THEN at END AS closed_at, url, round(score, 3) AS score,
    CASE WHEN is_same AND doubt IS NULL THEN 'duplicate_of' WHEN 100 * score >= $related_percent THEN 'related' ELSE 'none' END AS verdict,
    array_remove_all([
        CASE WHEN issue > 0 THEN concat('also closes ', array_to_string(keys, ', ')) ELSE '' END,
        CASE WHEN lines >= 0.05 THEN concat(CAST(round(100 * lines) AS BIGINT), '% of the same edits') ELSE '' END,
        CASE WHEN words > 0 THEN concat(CAST(round(100 * words) AS BIGINT), '% of the title') ELSE '' END,
        CASE WHEN body > words THEN concat(CAST(round(100 * body) AS BIGINT), '% of the title in its body') ELSE '' END,
        CASE
            WHEN shared_files > 0 AND cardinality(files) = 1 THEN 'its only file'
            WHEN shared_files > 0 THEN concat(shared_files, ' of its ', cardinality(files), ' files')
            WHEN names > 0 THEN 'a file of a like name'
            WHEN has_paths AND cardinality(files) > $mass_change THEN concat('its ', cardinality(files), ' files are too many to count')
            ELSE ''
        END,
        CASE WHEN is_same THEN coalesce(doubt, '') ELSE '' END
    ], '') AS evidence,
    place
FROM (
    SELECT *, row_number() OVER (ORDER BY is_same AND doubt IS NULL DESC, score DESC, id) AS place
    FROM (SELECT * FROM scored WHERE score > 0 ORDER BY is_same AND doubt IS NULL DESC, score DESC, id LIMIT $limit)
);

CREATE TEMP TABLE skipped_pulls AS
SELECT 'open_pull_requests' AS leg, 'no_forge_data' AS cause
FROM (SELECT count(*) AS records FROM tracker_items WHERE kind = 'pr') CROSS JOIN (SELECT count(*) AS items FROM gh_items) WHERE records + items = 0 AND $synced_at IS NULL
UNION ALL
SELECT 'open_pull_requests', 'forge_stale' FROM tip WHERE $synced_at < as_of - INTERVAL '1 day'
UNION ALL
SELECT 'merged_changes', CASE WHEN $has_repo THEN 'trunk_not_readable' ELSE 'no_repo' END FROM (SELECT count(*) AS trunks FROM branches WHERE is_trunk) WHERE trunks = 0
UNION ALL
SELECT DISTINCT CASE WHEN p.merge_sha IS NULL THEN 'files_of_some_pull_requests' ELSE 'files_of_older_changes' END, CASE WHEN p.merge_sha IS NULL THEN 'paths_maybe_cut' ELSE 'diff_unread' END
FROM (SELECT 1 FROM draft_paths LIMIT 1) CROSS JOIN tip t CROSS JOIN pulls p WHERE p.is_files_cut AND (p.state = 'open' OR (p.merge_sha IS NOT NULL AND p.at >= t.as_of - $duplicate_window));
