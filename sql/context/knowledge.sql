-- The sections "Conventions", "Decisions" and "Similar issues" of a pack.
--
-- needs: attachments, file_rules, issues, live_decisions, query_text, recent_changes, review_rules, term_weights
-- needs: $habit_window, $issue, $quoted_name_characters, $sections
-- gives: past_changes (one row for each change that the conventions are drawn from)
-- gives: knowledge_rows (one row for each line that those sections could have)

-- include: shared/issues.sql
-- include: shared/constants/quote_lengths.sql
-- include: context/changes.sql
-- include: review/rules.sql
-- include: review/attachments.sql

-- A similar issue has this many of the task's terms in its title. They must also be half of the title's words.
SET min_shared_title_terms = 3;
-- How much is quoted of a reviewer's request, a decision, and an issue's title.
SET quoted_example_characters = 120;
SET quoted_decision_characters = 300;
SET quoted_issue_characters = 120;

CREATE TEMP TABLE past_changes AS
SELECT c.merge_sha, c.pr_number, c.year FROM recent_changes c
WHERE array_has($sections, 'conventions') AND c.merged_at > (SELECT max(merged_at) FROM recent_changes) - $habit_window;

CREATE TEMP TABLE knowledge_rows AS
WITH
habits AS (
    SELECT CAST(support AS DOUBLE) / total AS share, habit AS text FROM file_rules
    UNION ALL
    SELECT 0, concat(
        'Reviewers of ', support, ' changes wrote something like "',
        markdown_text(example, $quoted_example_characters), '"'
    )
    FROM review_rules
),
issue_hits AS (
    SELECT key, title, state, unnest(term_hits(search_terms(title), (SELECT terms FROM query_text))) AS hit
    FROM issues WHERE array_has($sections, 'qa') AND coalesce(key <> $issue, true)
),
similar_issues AS (
    SELECT h.key, h.title, h.state, sum(w.in_passage) AS score
    FROM term_weights w JOIN issue_hits h ON h.hit['term'] = w.term GROUP BY h.key, h.title, h.state
    HAVING count(*) >= $min_shared_title_terms
        AND 2 * count(*) FILTER (WHERE NOT w.is_pair) >= cardinality(string_to_array(search_terms(h.title), ' '))
)
SELECT 'conventions' AS section, row_number() OVER (ORDER BY share DESC, text) AS rank, text FROM habits
UNION ALL
SELECT 'decisions', row_number() OVER (ORDER BY d.is_constraint DESC, d.is_pinned DESC, d.recorded_at DESC, d.id),
    concat(
        CASE WHEN d.is_constraint THEN 'Constraint ' ELSE 'Decision ' END, markdown_code(d.id), ' on ',
        markdown_code(a.path), ': ', markdown_text(d.value, $quoted_decision_characters)
    )
FROM (SELECT id, min(path) AS path FROM attachments GROUP BY id) a JOIN live_decisions d ON d.id = a.id
UNION ALL
SELECT 'qa', row_number() OVER (ORDER BY score DESC, key),
    concat(
        CASE WHEN regexp_like(key, '^[0-9]+$') THEN '#' END, markdown_text(key, $quoted_name_characters),
        ' (', state, ') ', markdown_text(title, $quoted_issue_characters)
    )
FROM similar_issues;
