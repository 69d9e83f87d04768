-- Marks each change that is a backport, revert or reland, or that was later reverted or relanded.
--
-- takes: changes (the stage with the changes to mark)
-- takes: history (the stage with the changes among which a later revert or reland counts)
-- needs: {{changes}}, {{history}}
-- gives: change_marks (one row for each change that has a mark)

-- A squash with a description this long may hold the revert of one of its own steps. Its title must then say "revert".
SET long_squash_characters = 1500;

CREATE TEMP TABLE change_marks AS
WITH
stated_links AS (
    SELECT * FROM links WHERE kind IN ('backport_of', 'reverts', 'relands') AND evidence <> 'same_subject'
        AND coalesce(merge_sha <> target_merge_sha, true)
),
link_marks AS (
    SELECT c.merge_sha,
        CASE l.kind WHEN 'backport_of' THEN 'backport' WHEN 'reverts' THEN 'revert' ELSE 'reland' END AS mark
    FROM {{changes}} c JOIN stated_links l ON l.merge_sha = c.merge_sha
    WHERE l.kind = 'backport_of' OR length(c.body) < $long_squash_characters
        OR regexp_like(c.title, '(?i)revert|re-?(land|appl)')
    UNION
    SELECT c.merge_sha, CASE l.kind WHEN 'reverts' THEN 'reverted' ELSE 'relanded' END
    FROM {{changes}} c
    JOIN stated_links l ON l.target_merge_sha = c.merge_sha
    JOIN {{history}} h ON h.merge_sha = l.merge_sha
    WHERE l.kind <> 'backport_of'
)
SELECT merge_sha, array_agg(mark ORDER BY mark) AS marks FROM link_marks GROUP BY merge_sha;
