-- Writes the command of each pick.
--
-- needs: picks, plan_changes, pick_candidates
-- gives: pick_commands (one row for each change that is picked or set aside)

-- A message is one argument of a command, and the system limits those.
SET longest_message = 30000;

SET sign_off_line = '(?im)^(signed-off-by|co-authored-by): .*$';

-- Picked as one commit, a merge would be credited to whoever merged it. So it gets its first author, and the messages,
-- sign-offs and other authors of its commits. A whole change gets its title too.
CREATE TEMP TABLE squash_commands AS
WITH
squashes AS (
    SELECT merge_sha, s['sha'] AS sha, s['commits'] AS commits FROM (SELECT merge_sha, unnest(squashes) AS s FROM picks)
),
parts AS (
    SELECT s.sha, m.sha AS part, m.ordinal, m.message, m.authored_at, concat(m.author, ' <', m.author_email, '>') AS author
    FROM (SELECT sha, unnest(commits) AS part FROM squashes) s JOIN commits m ON m.sha = s.part
),
messages AS (
    SELECT
        sha, first_value(author ORDER BY ordinal) AS author, min(authored_at) AS authored_at,
        string_agg(btrim(regexp_replace(message, $sign_off_line, '', 'g'), chr(10)), repeat(chr(10), 2) ORDER BY ordinal) AS body,
        string_agg(concat('(cherry picked from commit ', part, ')'), chr(10) ORDER BY ordinal) AS origins
    FROM parts GROUP BY sha
),
trailers AS (
    SELECT sha, string_agg(line, chr(10) ORDER BY line) AS lines FROM (
        SELECT sha, trim(line) AS line FROM (SELECT sha, unnest(string_to_array(message, chr(10))) AS line FROM parts)
        WHERE regexp_like(line, $sign_off_line)
        UNION
        SELECT p.sha, concat('Co-authored-by: ', p.author) FROM parts p JOIN messages m ON m.sha = p.sha AND m.author <> p.author
    )
    GROUP BY sha
)
SELECT s.sha, concat(
    'git commit --quiet --cleanup=whitespace --author=', shell_word(coalesce(m.author, concat(c.author, ' <', c.author_email, '>'))),
    ' --date=', to_char(coalesce(m.authored_at, c.merged_at), '%Y-%m-%dT%H:%M:%S+0000'),
    ' --message=', shell_word(concat_ws(repeat(chr(10), 2),
        CASE WHEN s.sha = s.merge_sha THEN one_line(c.title, $longest_message) END, left(m.body, $longest_message),
        concat_ws(chr(10), t.lines,
            CASE WHEN s.sha = s.merge_sha THEN concat('(cherry picked from commit ', s.sha, ')') ELSE m.origins END)
    ))
) AS command
FROM squashes s JOIN plan_changes c ON c.merge_sha = s.merge_sha
LEFT JOIN messages m ON m.sha = s.sha LEFT JOIN trailers t ON t.sha = s.sha;

CREATE TEMP TABLE pick_commands AS
WITH
commands AS (
    SELECT *, concat('git ', CASE WHEN follows_folders THEN '-c merge.directoryRenames=true ' END, 'cherry-pick ') AS pick
    FROM picks WHERE status <> 'already_applied'
),
steps AS (
    SELECT merge_sha, pick, unnest(commits) AS sha, unnest(generate_series(1, CAST(cardinality(commits) AS BIGINT))) AS step
    FROM commands WHERE cardinality(squashes) > 0
),
with_squashes AS (
    SELECT p.merge_sha, string_agg(
        concat(p.pick, coalesce('--no-commit -m 1 ' || p.sha || chr(10) || s.command, '-x ' || p.sha)), chr(10) ORDER BY p.step
    ) AS command
    FROM steps p LEFT JOIN squash_commands s ON s.sha = p.sha GROUP BY p.merge_sha
)
SELECT p.merge_sha, coalesce(s.command, concat(p.pick, '-x ', coalesce(
    array_to_string(CASE WHEN p.position IS NULL THEN k.commits ELSE p.commits END, ' '), concat('-m 1 ', p.merge_sha)
))) AS command
FROM commands p JOIN (SELECT merge_sha, commits FROM pick_candidates) k ON k.merge_sha = p.merge_sha
LEFT JOIN with_squashes s ON s.merge_sha = p.merge_sha;
