-- Scores how like each change is to those that were backported before it. The function `backport_likelihoods` learns that
-- from the trunk's changes of source, and blends it with the patterns. Any other change gets the patterns alone.
--
-- needs: policies, considered_changes, described_changes_fix_signals, $security_pattern, $marker_pattern
-- gives: described_changes (one row for each change to score or to learn from)
-- gives: likelihoods (one row for each of `considered_changes`; one that `is_likely` is listed like an unmarked fix)

-- include: backports/fix_signals.sql (changes = described_changes)

-- The function reads no further back than this from a change that it scores.
SET teaching_changes = 3550;

-- How much of each message is read. Those of a longer series are not.
SET described_characters = 1000;
SET most_described_commits = 20;

-- A change that does not read like a fix is listed if the past has this many backports, and its odds are this share of the
-- usual. The fixes raise the usual odds, so the share is under 1. Both were tuned on later picks (docs/figures.md).
SET fewest_teaching_backports = 20;
SET likely_odds_share = 0.75;

-- A feature is given as the reason if the past has this many backports, and moves the log of the odds this far.
SET fewest_explaining_backports = 5;
SET least_explained_shift = 0.25;

CREATE TEMP TABLE trunk_positions AS
SELECT c.merge_sha, CAST(row_number() OVER (ORDER BY c.ordinal) AS BIGINT) AS position
FROM (SELECT branch FROM policies WHERE is_trunk) b JOIN pr_history c ON c.branch = b.branch WHERE c.touches_source;

CREATE TEMP TABLE described_changes AS
WITH
scored AS (
    SELECT min(position) AS first, max(position) AS last
    FROM considered_changes c JOIN trunk_positions p ON p.merge_sha = c.merge_sha
)
SELECT merge_sha, max(position) AS position, bool_or(position IS NULL) AS is_scored FROM (
    SELECT p.merge_sha, p.position FROM scored s JOIN trunk_positions p ON p.position BETWEEN s.first - $teaching_changes AND s.last
    UNION ALL
    SELECT merge_sha, NULL FROM considered_changes
)
GROUP BY merge_sha;

CREATE TEMP TABLE first_backports AS
SELECT k.original_sha AS merge_sha, min(c.merged_at) AS backported_at
FROM ((SELECT branch FROM policies WHERE is_release) b JOIN pr_history c ON c.branch = b.branch)
JOIN (
    SELECT merge_sha, target_merge_sha AS original_sha FROM links WHERE kind = 'backport_of'
    UNION ALL
    SELECT copy.merge_sha, m.merge_sha
    FROM ((SELECT branch FROM policies WHERE is_release) b JOIN commits copy ON copy.branch = b.branch)
    JOIN commits m ON m.patch_id = copy.patch_id
) k ON k.merge_sha = c.merge_sha
GROUP BY k.original_sha;

-- The kinds of feature, in order: words, folders, size, author, trailers, and kinds of file.
CREATE TEMP TABLE change_features AS
WITH
messages AS (
    SELECT
        m.merge_sha, string_agg(left(m.message, $described_characters), chr(10)) AS text,
        -- Trailers stand at the end.
        string_agg(right(m.message, $described_characters), chr(10)) AS endings
    FROM described_changes d JOIN pr_history c ON c.merge_sha = d.merge_sha AND c.commit_count <= $most_described_commits
    JOIN commits m ON m.merge_sha = c.merge_sha GROUP BY m.merge_sha
),
paths AS (
    SELECT
        f.merge_sha, sum(f.additions + f.deletions) FILTER (WHERE f.class = 'source') AS lines,
        string_agg(CASE WHEN f.class = 'source' THEN regexp_replace(concat('/', f.path), '[^/]*$', '') END, ' ') AS folders,
        string_agg(concat(CASE WHEN f.status = 'added' THEN 'new_' END, f.class), ' ') AS kinds
    FROM described_changes d JOIN file_changes f ON f.merge_sha = d.merge_sha AND f.class <> 'vendored' GROUP BY f.merge_sha
)
SELECT
    d.*, c.merged_at, k.backported_at, s.fix_signal, s.is_no_fix, c.touches_source,
    CASE s.fix_signal WHEN 'fix_fragment' THEN 2.0 WHEN 'fix_title' THEN 1.5 WHEN 'fix_text' THEN 1.0 ELSE 0.0 END
        - CASE WHEN s.is_no_fix AND s.fix_signal IS NULL THEN 1.0 ELSE 0.0 END
        - CASE WHEN c.touches_source THEN 0.0 ELSE 1.5 END
        + CASE WHEN regexp_like(m.text, $security_pattern) OR regexp_like(m.endings, $marker_pattern) THEN 2.0 ELSE 0.0 END
        AS pattern_score,
    regexp_like(m.text, $security_pattern) AS is_security, regexp_like(m.endings, $marker_pattern) AS is_marked,
    [
        -- A word of the title counts twice, so it is a second feature with a `!`.
        concat(replace(concat(search_terms(c.title), ' '), ' ', '! '), search_terms(m.text)),
        coalesce(arrow_cast(p.folders, 'Utf8'), ''), concat(CAST(floor(log2(1 + coalesce(p.lines, 0))) AS BIGINT)),
        replace(arrow_cast(c.author, 'Utf8'), ' ', '_'),
        regexp_replace(arrow_cast(coalesce(m.endings, ''), 'Utf8'), '(?m)^(?:([A-Z][\w-]+): .*|.*)$', '\1', 'g'),
        coalesce(arrow_cast(p.kinds, 'Utf8'), '')
    ] AS features
FROM described_changes_fix_signals s JOIN described_changes d ON d.merge_sha = s.merge_sha
JOIN pr_history c ON c.merge_sha = d.merge_sha
LEFT JOIN messages m ON m.merge_sha = d.merge_sha LEFT JOIN paths p ON p.merge_sha = d.merge_sha
LEFT JOIN first_backports k ON k.merge_sha = d.merge_sha;

CREATE TEMP TABLE likelihoods AS
WITH
-- A change that has no `position` is a history of its own.
scores AS (
    SELECT own_sha, unnest(backport_likelihoods(changes)) AS s FROM (
        SELECT CASE WHEN position IS NULL THEN merge_sha END AS own_sha, array_agg(named_struct(
            'position', coalesce(position, 1), 'merged_at', merged_at, 'backported_at', backported_at,
            'pattern_score', CAST(pattern_score AS DOUBLE), 'features', features, 'is_scored', is_scored
        )) AS changes
        FROM change_features GROUP BY 1
    )
),
scored AS (
    SELECT
        coalesce(r.own_sha, p.merge_sha) AS merge_sha, r.s['likelihood'] AS likelihood, r.s['backports'] AS backports,
        r.s['usual'] AS usual, r.s['learned'] AS learned, r.s['kind'] AS kind, r.s['feature'] AS feature
    FROM trunk_positions p RIGHT JOIN scores r ON r.s['position'] = p.position
)
SELECT
    s.merge_sha, round(s.likelihood, 3) AS likelihood,
    arrow_cast(coalesce(nullif(concat_ws(', ',
        CASE WHEN f.is_security THEN 'security' WHEN f.is_marked THEN 'marked' END,
        coalesce(replace(f.fix_signal, '_', ' '), CASE WHEN f.is_no_fix THEN 'chore or feature' END),
        CASE WHEN NOT f.touches_source THEN 'no source' END,
        CASE WHEN s.backports >= $fewest_explaining_backports AND abs(s.learned) >= $least_explained_shift THEN concat(
            CASE s.kind
                WHEN 1 THEN 'wording'
                WHEN 2 THEN concat('folder ', coalesce(nullif(ltrim(s.feature, '/'), ''), '/'))
                WHEN 3 THEN 'size'
                WHEN 4 THEN 'author'
                WHEN 5 THEN concat('"', s.feature, ':"')
                ELSE concat(replace(s.feature, '_', ' '), ' files')
            END,
            CASE WHEN s.learned > 0 THEN ' like' ELSE ' unlike' END, ' past backports'
        ) END
    ), ''), 'no sign of a fix'), 'Utf8View') AS likelihood_why,
    s.backports >= $fewest_teaching_backports AND s.learned > 0
        AND s.likelihood / (1 - s.likelihood) >= $likely_odds_share * s.usual / (1 - s.usual) AS is_likely
FROM scored s JOIN change_features f ON f.merge_sha = s.merge_sha;
