-- Makes the tables of metrics. `docs/reference/tables.md` defines each column.
--
-- needs: pull_facts
-- gives: result (the rows of `pr_metrics`, with the `file` that each goes to)

-- include: metrics/people.sql
-- include: metrics/pulls.sql
-- include: metrics/weeks.sql

-- Pull requests that are far apart share no file, so that most updates write only the newest.
SET pulls_per_file = 5000;

SELECT *, CAST(pr_number / $pulls_per_file AS VARCHAR) AS file FROM pull_facts;
