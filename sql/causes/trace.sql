-- Follows the lines that some hunks repair back to the changes that wrote them, through up to three moves between files.
--
-- takes: name (what the stages' names start with)
-- needs: {{name}}_hunks, {{name}}_round1_ended, {{name}}_round2_ended, {{name}}_round3_ended, {{name}}_round3_moved
-- needs: $full_line_words, $kept_line_weight, $context_line_weight
-- gives: {{name}}_lines (one row for each line, with its `trail` at the fix)
-- gives: {{name}}_origins (one row for each line; it is older than the change at `ordinal`, unless that `wrote_it`)

-- include: causes/weights.sql

-- `{{name}}_hunks` has the `edit`, `merge_sha`, `ordinal`, `old_path`, `old_blob_id` and `hunk` of each.
CREATE TEMP TABLE {{name}}_lines AS
SELECT
    id, edit, merge_sha, l['role'] = 'removed' AS is_removed,
    least(l['words'] / $full_line_words, 1)
        * CASE l['role'] WHEN 'removed' THEN 1 WHEN 'kept' THEN $kept_line_weight ELSE $context_line_weight / l['distance'] END
        AS weight,
    named_struct(
        'id', id, 'path', arrow_cast(old_path, 'Utf8'), 'blob_id', arrow_cast(old_blob_id, 'Utf8'), 'line', l['line'],
        'ordinal', ordinal, 'state', 'open', 'removed_keys', l['removed_keys'], 'added_keys', l['added_keys']
    ) AS trail
FROM (
    SELECT CAST(row_number() OVER () AS BIGINT) AS id, *
    FROM (SELECT edit, merge_sha, ordinal, old_path, old_blob_id, unnest(repaired_lines(hunk)) AS l FROM {{name}}_hunks)
);

-- include: causes/round.sql (history = {{name}}_history, from = {{name}}_lines, to = {{name}}_round1)
-- include: causes/round.sql (history = {{name}}_history, from = {{name}}_round1_moved, to = {{name}}_round2)
-- include: causes/round.sql (history = {{name}}_history, from = {{name}}_round2_moved, to = {{name}}_round3)

CREATE TEMP TABLE {{name}}_origins AS
SELECT
    l.edit, l.merge_sha, l.is_removed, l.weight, t.ordinal, t.state IN ('added', 'replaced', 'written') AS wrote_it,
    t.state = 'added' AS replaced_nothing
FROM (
    SELECT * FROM {{name}}_round1_ended
    UNION ALL SELECT * FROM {{name}}_round2_ended
    UNION ALL SELECT * FROM {{name}}_round3_ended
    UNION ALL SELECT trail['id'], trail['ordinal'], trail['state'] FROM {{name}}_round3_moved
) t
JOIN {{name}}_lines l ON l.id = t.id;
