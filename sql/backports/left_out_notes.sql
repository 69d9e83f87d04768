-- Names the recent work that a report did not judge, with the flag that adds it.
--
-- needs: policies, branches_in_report, branch_remarks, $branch, $idle
-- gives: notes_left_out (a note, or none)
-- gives: notes_unjudged (a note, or none)

-- include: backports/trunk_note.sql

CREATE TEMP TABLE notes_left_out WITH (role = 'notes') AS
SELECT concat(
    'Not judged as end-of-life, though they have recent work: ', string_agg(p.branch, ', ' ORDER BY p.age),
    '. Add one with `--branch ', first_value(p.branch ORDER BY p.age), '`.') AS note
FROM policies p LEFT ANTI JOIN branches_in_report r ON r.branch = p.branch
WHERE p.policy = 'eol' AND p.active_at >= p.as_of - $idle AND cardinality($branch) = 0 HAVING count(*) > 0;

CREATE TEMP TABLE notes_unjudged WITH (role = 'notes') AS
SELECT unjudged_note AS note FROM branch_remarks WHERE cardinality($branch) = 0 AND unjudged_note IS NOT NULL LIMIT 1;
