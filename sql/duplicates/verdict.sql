-- The verdict of a check is that of its best match. With `--fail-on`, it also passes or fails a gate.
--
-- takes: matches (the stage with the similar items, each with its `verdict` and `rank`)
-- needs: {{matches}}, $fail_on
-- gives: verdict (one row)
-- gives: gate (one row with `--fail-on`, else none)
-- gives: epistemic (one row)

CREATE TEMP TABLE verdict WITH (role = 'verdict') AS
SELECT coalesce(min(verdict) FILTER (WHERE rank = 1), 'none') AS verdict FROM {{matches}};

CREATE TEMP TABLE gate WITH (role = 'gate') AS
SELECT CASE WHEN verdict IN ('duplicate_of', $fail_on) THEN 'fail' ELSE 'pass' END AS gate
FROM verdict WHERE $fail_on IS NOT NULL;

CREATE TEMP TABLE epistemic WITH (role = 'epistemic') AS SELECT 'heuristic' AS epistemic;
