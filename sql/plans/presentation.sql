-- Turns a plan into the answer: its rows, a shell script, and the text of a pull request.
--
-- needs: plan_rows, plan_changes, policies, reported_branches, $upstream_location, $shown_sha_length
-- gives: result (one row for each pick in order, and then for each fix that is not picked)

-- include: plans/rows.sql

SET longest_title = 200;
SET longest_details = 1000;

CREATE TEMP TABLE epistemic WITH (role = 'epistemic') AS SELECT 'heuristic' AS epistemic;

-- Titles and paths stand only in comments, on one line, and names only in quotes.
CREATE TEMP TABLE summary WITH (role = 'summary') AS
WITH
texts AS (
    SELECT
        r.place, r.status, r.command, r.position IS NOT NULL AS is_picked,
        r.position IS NULL AND r.status <> 'already_applied' AS is_set_aside, c.branch AS source_branch,
        concat('# ', one_line(concat(r.name, ' ', r.title), $longest_title)) AS comment,
        '#   ' || one_line(r.details, $longest_details) || chr(10) AS remark,
        concat(
            '- ', coalesce('[' || r.name || '](' || r.url || ')', r.name), ' ', markdown_text(r.title, $longest_title),
            ' (', markdown_text(r.author, $longest_title), ')',
            CASE WHEN r.role = 'prerequisite' OR r.position IS NULL THEN '. ' || markdown_text(r.details, $longest_details) END
        ) AS item
    FROM plan_rows r JOIN plan_changes c ON c.merge_sha = r.merge_sha
),
lists AS (
    SELECT
        count(*) FILTER (WHERE is_picked) AS picks, count(*) FILTER (WHERE is_set_aside) AS set_aside,
        array_agg(source_branch) AS sources,
        string_agg(CASE WHEN is_picked THEN concat(comment, chr(10), remark, command) END, repeat(chr(10), 2) ORDER BY place)
            AS commands,
        string_agg(CASE WHEN is_set_aside THEN concat(comment, chr(10), remark, '#   ', command) END, chr(10) ORDER BY place)
            AS commands_left,
        string_agg(CASE WHEN is_picked THEN item END, chr(10) ORDER BY place) AS items,
        string_agg(CASE WHEN is_set_aside THEN item END, chr(10) ORDER BY place) AS items_left
    FROM texts
),
plan AS (
    SELECT
        b.branch, b.tip_sha, concat('picks-for-', b.branch, '-', left(b.tip_sha, $shown_sha_length)) AS new_branch, l.*,
        CASE WHEN array_has(l.sources, u.branch) THEN
            'git fetch --no-tags -- ' || shell_word($upstream_location) || ' ' || u.tip_sha
        END AS fetch_command
    FROM reported_branches b CROSS JOIN lists l LEFT JOIN (SELECT branch, tip_sha FROM policies WHERE is_upstream) u ON true
)
SELECT
    branch, tip_sha, new_branch, picks, set_aside,
    concat(concat_ws(repeat(chr(10), 2),
        concat_ws(chr(10),
            '#!/bin/sh',
            concat('# Backports to ', one_line(branch, $longest_title), '. Run this in a clone. An argument names the new branch.'),
            'set -eu'
        ),
        CASE WHEN picks = 0 THEN 'echo "There is nothing to pick." >&2' ELSE concat_ws(chr(10),
            concat('new_branch=', shell_word(new_branch)),
            'if [ -n "$(git status --porcelain --untracked-files=no)" ]; then',
            '    echo "Commit or stash your changes first." >&2',
            '    exit 1',
            'fi',
            fetch_command,
            concat('git switch --create "${1:-$new_branch}" ', tip_sha)
        ) END,
        commands,
        '# Set aside, to pick by hand:' || chr(10) || commands_left
    ), chr(10)) AS script,
    concat(concat_ws(repeat(chr(10), 2),
        concat('Backports to ', markdown_text(branch, $longest_title)),
        coalesce(items, 'There is nothing to pick.'),
        'Left out, to pick by hand:' || repeat(chr(10), 2) || items_left
    ), chr(10)) AS pull_request
FROM plan;

CREATE TEMP TABLE notes_untested WITH (role = 'notes') AS
SELECT 'A clean pick is one that git can merge. Nothing was built or tested.' AS note FROM summary WHERE picks > 0;

SELECT * EXCLUDE (place, name) FROM plan_rows ORDER BY place;
