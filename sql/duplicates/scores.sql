-- Scores each of `pulls` against the draft, and gives it a verdict. docs/duplicates.md describes the rule.
--
-- Two questions are scored. `sameness`: is it the same change? `relevance`: would the draft's author want to see it?
-- The weights were tuned on pairs that maintainers closed as duplicates (docs/figures.md).
--
-- needs: corpus, draft, draft_commits, draft_paths, issue_matches, path_matches, pulls, shared_edits, term_matches
-- needs: term_weights, tip, $duplicate_percent, $duplicate_window, $limit, $mass_change, $related_percent
-- gives: overlaps (one row for each pull that shares a word, file or issue with the draft)
-- gives: similar_pulls (one row for each listed pull, with its verdict and `rank`)

-- include: duplicates/matches.sql
-- include: duplicates/shared_edits.sql

-- Age is the number of pulls that came later. It has its full effect at this many.
SET max_age = 8000.0;
-- An open pull request is current, however long ago it was touched, so it is never older than this.
SET max_open_age = 20;
-- The parts of a score run from 0 to 1, except `rare_words`, which stops here.
SET max_rare_words = 1.6;

-- Relevance is a weighted sum of the parts.
SET relevance_of_rare_words = 0.2;
SET relevance_of_body = 0.05;
SET relevance_of_paths = 0.164;
SET relevance_of_freshness = 0.138;
SET relevance_of_names = 0.297;
SET relevance_of_title_with_paths = 0.1;
SET relevance_of_issue_or_edits = 0.4;
-- It loses this share at `max_age`, along a logarithm that starts to fall at about the second number.
SET relevance_age_loss = 0.78;
SET relevance_age_scale = 150;
-- A draft with no paths can earn only a part of the sum, so its sum is divided by this.
SET pathless_draft_share = 0.5;
-- The same issue, edits or title are relevant at any age. These give the least relevance that each has.
SET ageless_issue_or_edits = 0.85;
SET ageless_title = 0.45;
SET ageless_title_with_paths = 0.3;
-- The title counts in full for that once `rare_words` times this reaches 1.
SET ageless_title_rarity = 1.2;
-- Relevance is scaled to this, just under the default threshold of a duplicate, 0.55.
SET max_related_score = 0.54;

-- Sameness has four independent grounds. First: the same rare files, edited lately. It fades faster than relevance.
SET same_files_title_weight = 0.12;
SET same_files_path_weight = 0.37;
SET same_files_name_weight = 0.32;
SET same_files_age_loss = 0.9;
SET same_files_age_scale = 15;
-- Second: the same title on the same files, at any age. It counts in full once its rare words weigh the second number.
SET same_title_weight = 0.62;
SET distinctive_title_rarity = 1.3;
-- Third: the same issue, which is not quite enough without some of the title.
SET same_issue_weight = 0.5;
SET same_issue_title_weight = 0.3;
-- Fourth: the same edits.
SET same_edits_weight = 0.9;
-- Whatever its sameness, a duplicate needs this share of the title and a file, or the issue, or this share of edits.
SET min_duplicate_title_share = 1.0 / 3;
SET min_duplicate_edit_share = 0.5;

-- A smaller share of edits is left out of the evidence.
SET min_shown_edit_share = 0.05;
-- A revert has the words and files of the change that it undoes, and is no duplicate of it.
SET revert_title_pattern = '(?i)^revert\b';

CREATE TEMP TABLE overlaps AS
WITH
totals AS (
    SELECT sum(weight) FILTER (WHERE field = 'title') AS title, sum(weight) FILTER (WHERE field = 'name') AS name
    FROM term_weights
),
by_terms AS (
    SELECT m.id,
        sum(CASE WHEN m.field = 'title' AND NOT m.in_body THEN w.weight / t.title ELSE 0 END) AS title_share,
        sum(CASE WHEN m.field = 'title' AND NOT m.in_body AND w.is_beyond_paths THEN w.weight ELSE 0 END) AS rare_words,
        sum(CASE WHEN m.in_body THEN w.weight / t.title ELSE 0 END) AS body_share,
        sum(CASE WHEN m.field = 'name' THEN w.weight / t.name ELSE 0 END) AS name_share,
        max(CASE WHEN m.field = 'name' THEN w.weight ELSE 0 END) AS rarest_name
    FROM (totals t CROSS JOIN term_weights w) JOIN term_matches m ON m.field = w.field AND m.term_id = w.term_id
    GROUP BY m.id
),
path_weights AS (
    SELECT path, weight / sum(weight) OVER () AS share
    FROM (
        SELECT d.path, rarity(coalesce(max(m.pulls), 0), max(c.size)) AS weight
        FROM corpus c CROSS JOIN draft_paths d LEFT JOIN path_matches m ON m.path = d.path
        WHERE d.is_main GROUP BY d.path
    )
),
pull_sizes AS (
    SELECT id, coalesce(nullif(count(*) FILTER (WHERE file_class(path) <> 'test'), 0), count(*)) AS main_files
    FROM (
        SELECT p.id, unnest(p.files) AS path FROM (SELECT DISTINCT id FROM path_matches) m JOIN pulls p ON p.id = m.id
    )
    GROUP BY id
),
-- `path_share` is the geometric mean of the share of the draft's files that the pull has, and the reverse.
by_paths AS (
    SELECT m.id, count(*) AS shared_files, 1 / sqrt(min(m.recency_rank)) AS freshness,
        sqrt(coalesce(sum(w.share), 0) * least(1, count(w.share) * 1.0 / max(o.main_files))) AS path_share
    FROM pull_sizes o JOIN path_matches m ON m.id = o.id LEFT JOIN path_weights w ON w.path = m.path GROUP BY m.id
),
parts AS (
    SELECT p.* EXCLUDE (issues), i.keys, coalesce(f.shared_files, 0) AS shared_files,
        coalesce(t.title_share, 0) AS title_share,
        least($max_rare_words, sqrt(coalesce(t.rare_words, 0))) AS rare_words,
        coalesce(t.body_share, 0) AS body_share,
        CASE WHEN cardinality(p.files) <= $mass_change THEN coalesce(t.name_share, 0) ELSE 0 END AS name_share,
        CASE WHEN cardinality(p.files) <= $mass_change THEN least(1, coalesce(t.rarest_name, 0)) ELSE 0 END
            AS rarest_name,
        coalesce(f.path_share, 0) AS path_share,
        coalesce(f.freshness, 0) AS freshness,
        CAST(i.id IS NOT NULL AS DOUBLE) AS same_issue,
        CAST(least(p.id, CASE WHEN p.state = 'open' THEN $max_open_age ELSE $max_age END) AS DOUBLE) AS age
    FROM by_terms t
    RIGHT JOIN pulls p ON p.id = t.id
    LEFT JOIN by_paths f ON f.id = p.id
    LEFT JOIN issue_matches i ON i.id = p.id
    WHERE t.id IS NOT NULL OR f.id IS NOT NULL OR i.id IS NOT NULL
),
-- A draft is never compared with itself.
other_pulls AS (
    SELECT p.*, d.has_paths, d.is_for_other_branch, d.is_draft_revert
    FROM (
        SELECT pr_number, paths IS NOT NULL AS has_paths, is_for_other_branch,
            regexp_like(title, $revert_title_pattern) AS is_draft_revert
        FROM draft
    ) d
    CROSS JOIN parts p
    LEFT ANTI JOIN draft_commits c ON c.sha = coalesce(p.head_sha, p.merge_sha)
    WHERE coalesce(p.pr_number <> d.pr_number, true)
)
SELECT *,
    (
        $relevance_of_rare_words * rare_words + $relevance_of_body * body_share + $relevance_of_paths * path_share
            + $relevance_of_freshness * freshness + $relevance_of_names * name_share
            + $relevance_of_title_with_paths * title_share * path_share * path_share * least(1, rare_words)
    )
        * (1 - $relevance_age_loss * ln(1 + age / $relevance_age_scale) / ln(1 + $max_age / $relevance_age_scale))
        / CASE WHEN has_paths THEN 1 ELSE $pathless_draft_share END AS relevance,
    (
        $same_files_title_weight * title_share + $same_files_path_weight * path_share
            + $same_files_name_weight * rarest_name
    )
        * (1 - $same_files_age_loss * ln(1 + age / $same_files_age_scale) / ln(1 + $max_age / $same_files_age_scale))
        AS same_files,
    $same_title_weight * power(title_share * path_share, 2)
        * least(1, rare_words * rare_words / $distinctive_title_rarity) AS same_title
FROM other_pulls;

CREATE TEMP TABLE similar_pulls AS
WITH
reverted AS (
    SELECT DISTINCT l.target_merge_sha AS merge_sha FROM links l
    JOIN tip t ON reaches(t.reach, l.ordinal) WHERE l.kind = 'reverts' AND l.target_merge_sha <> l.merge_sha
),
-- A `caveat` says why a pull is only related, even if it is the same change.
compared AS (
    SELECT o.*, coalesce(l.edit_share, 0) AS edit_share,
        1 - (1 - same_files) * (1 - same_title)
            * (1 - same_issue * ($same_issue_weight + $same_issue_title_weight * title_share))
            * (1 - $same_edits_weight * power(coalesce(l.edit_share, 0), 2)) AS sameness,
        CASE
            WHEN o.state = 'closed' THEN 'closed without merging'
            WHEN r.merge_sha IS NOT NULL THEN 'since reverted'
            WHEN o.is_draft_revert <> regexp_like(o.title, $revert_title_pattern) THEN 'only one of the two is a revert'
            WHEN o.is_for_other_branch THEN 'the draft targets another branch'
            WHEN o.state = 'merged' AND o.at < t.as_of - $duplicate_window THEN 'merged too long ago to be a duplicate'
        END AS caveat
    FROM shared_edits l
    RIGHT JOIN overlaps o ON o.id = l.id
    LEFT JOIN reverted r ON r.merge_sha = o.merge_sha
    LEFT JOIN tip t ON true
),
judged AS (
    SELECT *,
        100 * sameness >= $duplicate_percent AND (
            (title_share >= $min_duplicate_title_share AND path_share > 0)
                OR same_issue > 0 OR edit_share >= $min_duplicate_edit_share
        ) AS is_same
    FROM compared
),
scored AS (
    SELECT *,
        CASE
            WHEN is_same THEN sameness
            ELSE $max_related_score * least(1, greatest(
                relevance + $relevance_of_issue_or_edits * (same_issue + edit_share),
                $ageless_issue_or_edits * greatest(same_issue, edit_share),
                (
                    $ageless_title * power(title_share, 2)
                        + CASE WHEN path_share > 0 THEN $ageless_title_with_paths * power(title_share, 4) ELSE 0 END
                ) * least(1, $ageless_title_rarity * rare_words)
            ))
        END AS score
    FROM judged
)
SELECT
    pr_number, merge_sha, key, state, title, CASE WHEN state <> 'open' THEN at END AS closed_at, url,
    round(score, 3) AS score,
    CASE
        WHEN is_same AND caveat IS NULL THEN 'duplicate_of'
        WHEN 100 * score >= $related_percent THEN 'related'
        ELSE 'none'
    END AS verdict,
    array_remove_all([
        CASE WHEN same_issue > 0 THEN concat('also closes ', array_to_string(keys, ', ')) ELSE '' END,
        CASE
            WHEN edit_share >= $min_shown_edit_share
                THEN concat(CAST(round(100 * edit_share) AS BIGINT), '% of the same edits')
            ELSE ''
        END,
        CASE WHEN title_share > 0 THEN concat(CAST(round(100 * title_share) AS BIGINT), '% of the title') ELSE '' END,
        CASE
            WHEN body_share > title_share
                THEN concat(CAST(round(100 * body_share) AS BIGINT), '% of the title in its body')
            ELSE ''
        END,
        CASE
            WHEN shared_files > 0 AND cardinality(files) = 1 THEN 'its only file'
            WHEN shared_files > 0 THEN concat(shared_files, ' of its ', cardinality(files), ' files')
            WHEN name_share > 0 THEN 'a file of a like name'
            WHEN has_paths AND cardinality(files) > $mass_change
                THEN concat('its ', cardinality(files), ' files are too many to count')
            ELSE ''
        END,
        CASE WHEN is_same THEN coalesce(caveat, '') ELSE '' END
    ], '') AS evidence,
    rank
FROM (
    SELECT *, row_number() OVER (ORDER BY is_same AND caveat IS NULL DESC, score DESC, id) AS rank
    FROM (SELECT * FROM scored WHERE score > 0 ORDER BY is_same AND caveat IS NULL DESC, score DESC, id LIMIT $limit)
);
