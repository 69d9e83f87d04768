-- A candidate's score: the weighted mean of the signals that found anything.
--
-- takes: pass (the stage with the candidates to score)
-- needs: caveats, direct_evidence, signal_weights, {{pass}}, {{pass}}_code_signals, {{pass}}_files
-- needs: {{pass}}_text_signals, $caveat_share
-- gives: {{pass}}_parts (one row for each candidate and signal, with that signal's `part` of its score)
-- gives: {{pass}}_scores (one row for each candidate that is a suspect; `blame` is set if the report blames it)

-- include: regressions/candidates.sql
-- include: regressions/weights.sql
-- include: regressions/text_signals.sql (pass = {{pass}})
-- include: regressions/code_signals.sql (pass = {{pass}})

-- A signal has a row for each candidate that it found, so the sum of `weight / found` has each signal's weight once.
CREATE TEMP TABLE {{pass}}_parts AS
WITH
weighted AS (
    SELECT l.*, w.weight, greatest(max(l.value) OVER (PARTITION BY l.signal), w.full_value) AS best,
        count(*) OVER (PARTITION BY l.signal) AS found
    FROM signal_weights w
    JOIN (SELECT *, false AS is_edited FROM {{pass}}_text_signals UNION ALL SELECT * FROM {{pass}}_code_signals) l
        ON l.signal = w.signal
    WHERE l.value > 0
)
SELECT id, signal, detail, is_edited, value / best AS strength,
    weight * value / best / sum(weight * 1.0 / found) OVER () AS part
FROM weighted;

-- A change that edits no code is no suspect, unless more than words points at it, or its diff is unknown.
CREATE TEMP TABLE {{pass}}_scores AS
WITH
totals AS (
    SELECT id, sum(part) AS score,
        bool_or(signal IN ('pattern', 'fix_lines', 'borrowed_fix', 'known_fix')) AS has_direct_evidence
    FROM {{pass}}_parts GROUP BY id
)
SELECT c.id, c.in_window, b.value AS blame, d.why AS caveat,
    coalesce(p.score, 0) * CASE WHEN d.why IS NULL THEN 1 ELSE $caveat_share END AS score
FROM {{pass}} c LEFT JOIN totals p ON p.id = c.id
LEFT JOIN (SELECT DISTINCT id FROM {{pass}}_files) f ON f.id = c.id
LEFT JOIN (SELECT merge_sha, max(value) AS value FROM direct_evidence WHERE signal = 'blamed' GROUP BY merge_sha) b
    ON b.merge_sha = c.merge_sha
LEFT JOIN caveats d ON d.merge_sha = c.merge_sha
WHERE f.id IS NOT NULL OR p.has_direct_evidence OR b.value IS NOT NULL OR c.diff_read = 'none';
