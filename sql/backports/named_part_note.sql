-- Says so when an answer is about one commit of a change.
--
-- needs: named_parts, commit_verdicts
-- gives: notes_part (one note for each such commit)

CREATE TEMP TABLE notes_part WITH (role = 'notes') AS
SELECT DISTINCT concat('This is about the commit "', c.subject, '" alone, which is one of several in this change.') AS note
FROM named_parts n JOIN commit_verdicts c ON c.sha = n.sha;
