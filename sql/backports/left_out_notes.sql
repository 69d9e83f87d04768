-- Names the recent work that a report did not judge, with the flag that adds it.
--
-- needs: policies, branches_in_report, unjudged, $branch, $idle
-- gives: notes_left_out (up to two notes)

-- include: backports/unjudged.sql

-- A busy repository has hundreds of topic branches. `prlake branches` lists them all.
SET most_named_refs = 8;

CREATE TEMP TABLE notes_left_out WITH (role = 'notes') AS
SELECT note FROM (
    SELECT 1 AS place, concat(
        'Not judged as end-of-life, though they have recent work: ', string_agg(p.branch, ', ' ORDER BY p.age),
        '. Add one with `--branch ', first_value(p.branch ORDER BY p.age), '`.') AS note
    FROM policies p LEFT ANTI JOIN branches_in_report r ON r.branch = p.branch
    WHERE p.policy = 'eol' AND p.active_at >= p.as_of - $idle AND cardinality($branch) = 0 HAVING count(*) > 0
    UNION ALL
    SELECT 2, concat(
        'Not judged, though they have recent work of their own: ',
        string_agg(CASE WHEN is_named THEN name END, ', ' ORDER BY rank),
        CASE WHEN NOT bool_and(is_named)
            THEN concat(', and ', count(*) FILTER (WHERE NOT is_named), ' more that `prlake branches` lists')
        END,
        '. Add one with `prlake ingest --branch ', first_value(name ORDER BY rank), '`.')
    FROM (SELECT *, rank = 1 OR (rank <= $most_named_refs AND NOT is_bot) AS is_named FROM unjudged)
    WHERE cardinality($branch) = 0 HAVING count(*) > 0
) ORDER BY place;
