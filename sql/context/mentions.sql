-- The stack frames, paths, names and plain words of the task, and the definitions that they may refer to.
--
-- `key` is a name without its case and underscores. `is_written` is false for what stands only in a pasted log.
--
-- needs: task, tip_files, $max_pasted_occurrences, $pasted_occurrence_weight, $title_occurrence_weight
-- gives: mentions (one row for each frame, path, name or word, with a `weight` by how often it occurs)
-- gives: tip_symbols (one row for each definition at the tip)

-- include: shared/index.sql
-- include: context/task.sql
-- include: shared/constants/occurrence_weights.sql

-- Bounds the work for a long task. The heaviest mentions are kept.
SET max_mentions = 3000;
-- A word in capitals of this length is taken for a name, such as a command or a constant.
SET min_capitals_length = 6;

CREATE TEMP TABLE mentions AS
WITH
found AS (SELECT unnest(code_references(text)) AS r FROM task),
weighted AS (
    SELECT
        r['kind'] AS kind, r['path'] AS path, r['line'] AS line, r['name'] AS name, r['qualifier'] AS qualifier,
        r['depth'] AS depth, r['title'] + r['prose'] > 0 AS is_written,
        ln(
            1 + $title_occurrence_weight * r['title'] + r['prose']
                + $pasted_occurrence_weight * least(r['pasted'], $max_pasted_occurrences)
        ) AS weight
    FROM found
),
counted AS (SELECT *, count(*) FILTER (WHERE kind <> 'path') OVER () AS words FROM weighted)
SELECT
    row_number() OVER (ORDER BY weight DESC, kind, path, line, name, qualifier) AS mention, * EXCLUDE (kind, words),
    -- A task of one word is a name, however it is spelt.
    CASE
        WHEN kind = 'word'
            AND (words = 1 OR (is_written AND name = upper(name) AND length(name) >= $min_capitals_length))
            THEN 'name'
        ELSE kind
    END AS kind,
    lower(replace(name, '_', '')) AS key
FROM counted ORDER BY mention LIMIT $max_mentions;

CREATE TEMP TABLE tip_symbols AS
SELECT f.path, f.class, s.* EXCLUDE (repo, parent, is_private), lower(replace(s.name, '_', '')) AS key
FROM tip_files f JOIN symbols s ON s.blob_id = f.blob_id;
