-- Joins the addresses in git with the logins on GitHub, and gives each person a team.
--
-- needs: team_members
-- gives: new_people (the rows of `people`)

SET noreply_pattern = '^(?:[0-9]+\+)?([^@]+)@users\.noreply\.github\.com$';

CREATE TEMP TABLE addresses AS
SELECT
    lower(email) AS email, first_value(name ORDER BY is_author DESC, ordinal DESC, name) AS name,
    coalesce(bool_or(is_bot), false) AS is_bot, array_distinct(array_agg(lower(coalesce(unmapped_email, email)))) AS spellings
FROM (
    SELECT author AS name, author_email AS email, unmapped_email, is_by_bot AS is_bot, ordinal, true AS is_author FROM commits
    UNION ALL
    SELECT unnest(co_authors), unnest(co_author_emails), NULL AS unmapped_email, false AS is_bot, ordinal, false AS is_author
    FROM commits
)
GROUP BY 1;

-- Someone may open a pull request with another's commit. So that counts only where each is the other's most frequent.
CREATE TEMP TABLE address_logins AS
WITH
spellings AS (SELECT email, unnest(spellings) AS spelling FROM addresses),
openers AS (
    SELECT lower(author_email) AS email, author_login AS login, count(*) AS pulls
    FROM pr_history WHERE author_login IS NOT NULL AND NOT is_backport AND is_by_bot = is_bot_name(author_login) GROUP BY 1, 2
    QUALIFY 2 * count(*) > sum(count(*)) OVER (PARTITION BY lower(author_email))
        AND count(*) = max(count(*)) OVER (PARTITION BY author_login)
),
claims AS (
    SELECT s.email, a['login'] AS login, 'github' AS basis, 1 AS rank
    FROM (SELECT DISTINCT unnest(commit_authors) AS a FROM gh_items) JOIN spellings s ON s.spelling = a['email']
    UNION ALL
    SELECT email, regexp_match(spelling, $noreply_pattern)[1] AS login, 'address' AS basis, 2 AS rank
    FROM spellings WHERE regexp_like(spelling, $noreply_pattern)
    UNION ALL
    SELECT email, login, 'pull_requests' AS basis, 3 AS rank FROM openers
)
SELECT email, first_value(login ORDER BY rank, login) AS login, first_value(basis ORDER BY rank, login) AS login_basis
FROM claims GROUP BY email;

CREATE TEMP TABLE new_people WITH (role = 'stored') AS
WITH
-- GitHub's own spelling of a login replaces that of an address, which is in lower case.
logins AS (
    SELECT lower(login) AS key, min(login) AS login
    FROM (SELECT author AS login FROM gh_items UNION SELECT author FROM gh_reviews UNION SELECT author FROM pr_reviews)
    WHERE login IS NOT NULL GROUP BY 1
),
persons AS (
    SELECT
        coalesce(a.name, g.login) AS name, a.email, coalesce(g.login, l.login) AS login, l.login_basis, a.is_bot,
        coalesce(g.key, lower(l.login), a.email) AS person
    FROM logins g FULL JOIN (address_logins l RIGHT JOIN addresses a ON a.email = l.email) ON g.key = lower(l.login)
),
memberships AS (
    SELECT p.person, m.team, min(m.line) AS line
    FROM team_members m JOIN (SELECT person, unnest([lower(name), email, lower(login)]) AS word FROM persons) p
        ON p.word = m.person
    GROUP BY 1, 2
),
teams AS (
    SELECT person, array_agg(arrow_cast(team, 'Utf8') ORDER BY line, team) AS teams FROM memberships GROUP BY person
)
SELECT
    p.name, p.email, p.login, p.login_basis, coalesce(p.is_bot OR is_bot_name(p.name) OR is_bot_name(p.login), false) AS is_bot,
    t.teams[1] AS team, t.teams
FROM teams t RIGHT JOIN persons p ON p.person = t.person;
