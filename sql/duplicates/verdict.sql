-- What a check concludes from `alike`.
CREATE TEMP TABLE verdict AS SELECT coalesce(min(verdict) FILTER (WHERE place = 1), 'none') AS verdict FROM alike;

CREATE TEMP TABLE gate AS
SELECT CASE WHEN verdict IN ('duplicate_of', $fail_on) THEN 'fail' ELSE 'pass' END AS gate FROM verdict WHERE $fail_on IS NOT NULL;

CREATE TEMP TABLE epistemic AS SELECT 'heuristic' AS epistemic;
