-- Makes the rows of a plan, each with a sentence that explains it.
--
-- needs: picks, planned_fixes, plan_changes, pick_commands, reported_branches, $most_needed
-- gives: plan_rows (one row for each of `picks`, with its `place` in the answer)

-- include: plans/picks.sql
-- include: plans/commands.sql

SET most_named_files = 3;

SET changelog_pattern = '(?i)(^|/)(change(s|log)|news|history|release.?notes|authors)[^/]*(/|$)';

CREATE TEMP TABLE plan_rows AS
WITH
conflict_kinds AS (
    SELECT merge_sha,
        CASE
            WHEN bool_or(class NOT IN ('test', 'docs')) THEN 'code'
            ELSE concat_ws(' and ',
                CASE WHEN bool_or(class = 'test') THEN 'test' END,
                CASE WHEN bool_or(class = 'docs' AND is_changelog) THEN 'changelog' END,
                CASE WHEN bool_or(class = 'docs' AND NOT is_changelog) THEN 'docs' END)
        END AS kind
    FROM (
        SELECT merge_sha, file_class(path) AS class, regexp_like(path, $changelog_pattern) AS is_changelog
        FROM (SELECT merge_sha, unnest(conflicts) AS path FROM picks)
    )
    GROUP BY merge_sha
),
dependencies AS (SELECT merge_sha, position, unnest(needs) AS needed FROM picks),
needs AS (
    SELECT
        d.merge_sha, string_agg(concat(c.name, ' "', c.title, '"'), ', ' ORDER BY c.ordinal) AS titles,
        string_agg(c.name, ', ' ORDER BY c.ordinal) AS names,
        array_agg(named_struct(
            'merge_sha', arrow_cast(c.merge_sha, 'Utf8'), 'pr_number', c.pr_number, 'upstream_pr', c.upstream_pr,
            'title', arrow_cast(c.title, 'Utf8')
        ) ORDER BY c.ordinal) AS needs
    FROM dependencies d JOIN plan_changes c ON c.merge_sha = d.needed GROUP BY d.merge_sha
),
needed_by AS (
    SELECT d.needed AS merge_sha, string_agg(c.name, ', ' ORDER BY c.ordinal) AS names
    FROM dependencies d JOIN plan_changes c ON c.merge_sha = d.merge_sha WHERE d.position IS NOT NULL GROUP BY d.needed
),
facts AS (
    SELECT
        p.* EXCLUDE (needs), c.* EXCLUDE (merge_sha, branch), f.merge_sha IS NOT NULL AS is_fix, f.is_unaffected, k.kind,
        n.needs, n.titles AS needed_titles, n.names AS needed_names, u.names AS needed_by, blocker.name AS blocker,
        CASE WHEN f.is_covered THEN backport.name END AS backport, m.command,
        concat(
            array_to_string(p.conflicts[1:$most_named_files], ', '),
            CASE WHEN cardinality(p.conflicts) > $most_named_files
                THEN concat(' and ', CAST(cardinality(p.conflicts) AS BIGINT) - $most_named_files, ' more')
            END
        ) AS files
    FROM picks p JOIN plan_changes c ON c.merge_sha = p.merge_sha
    LEFT JOIN planned_fixes f ON f.merge_sha = p.merge_sha
    LEFT JOIN conflict_kinds k ON k.merge_sha = p.merge_sha
    LEFT JOIN needs n ON n.merge_sha = p.merge_sha
    LEFT JOIN needed_by u ON u.merge_sha = p.merge_sha
    LEFT JOIN plan_changes blocker ON blocker.merge_sha = p.blocked_by
    LEFT JOIN plan_changes backport ON backport.merge_sha = f.backport_sha
    LEFT JOIN pick_commands m ON m.merge_sha = p.merge_sha
)
SELECT
    CAST(row_number() OVER (ORDER BY f.position NULLS LAST, f.status = 'already_applied', f.ordinal) AS BIGINT) AS place,
    f.name, f.position, b.branch, f.merge_sha, f.pr_number, f.upstream_pr, f.title, f.author, f.url,
    CASE WHEN f.is_fix THEN 'fix' ELSE 'prerequisite' END AS role, f.status, f.command, f.commits, f.conflicts,
    replace(f.kind, ' ', '_') AS conflict_kind, f.needs,
    nullif(concat_ws(' ',
        CASE
            WHEN f.status = 'already_applied' THEN coalesce('Backported by ' || f.backport || '.', 'The branch has it.')
            WHEN f.status = 'not_tried' THEN 'The clone lacks some of its files.'
            WHEN f.status = 'blocked' AND f.kind IS NULL THEN concat('It needs ', f.needed_titles, ', which is set aside.')
            WHEN f.status = 'blocked' THEN concat('It needs ', f.needed_titles, ', and ', f.blocker, ' conflicts in ', f.files, '.')
            WHEN f.kind = 'code' THEN concat('It conflicts in ', f.files, '.')
            WHEN f.status = 'conflict' THEN concat(
                'It conflicts only in ', regexp_replace(f.kind, '(test|changelog)', 'a \1', 'g'), ': ', f.files, '.')
            WHEN NOT f.is_fix THEN concat('Prerequisite of ', f.needed_by, '.')
            WHEN f.needs IS NOT NULL THEN concat('It needs ', f.needed_names, ' first.')
        END,
        CASE WHEN f.status = 'conflict' AND f.needs IS NOT NULL THEN concat(
            'Its code applies after ', f.needed_titles,
            CASE WHEN cardinality(f.needs) > $most_needed THEN ': more than --max-prerequisites allows' END, '.')
        END,
        CASE
            WHEN f.squashes[1]['sha'] = f.merge_sha THEN 'Its commits do not give its result one by one, so they are picked as one.'
            WHEN cardinality(f.squashes) > 0 THEN 'A merge inside it has edits of its own, and is picked as one commit.'
        END,
        CASE WHEN f.is_unaffected AND f.status <> 'already_applied' THEN 'The branch does not seem to have its bug.' END
    ), '') AS details
FROM reported_branches b CROSS JOIN facts f;
