-- Picks the verdicts on the fix that the caller names. If one commit of several was named, the verdict is its own.
--
-- takes: rows (a stage with the columns of `judgements`)
-- needs: {{rows}}, originals, $no_texts
-- gives: named_parts (one row for each original, with the `sha` of the commit that was named alone)
-- gives: named_verdicts (the row for each original and branch; `part_sha` is the commit that was named alone)

CREATE TEMP TABLE named_parts AS
SELECT merge_sha, CASE WHEN count(DISTINCT sha) = 1 AND min(sha) <> merge_sha THEN min(sha) END AS sha
FROM originals GROUP BY merge_sha;

CREATE TEMP TABLE part_verdicts AS
SELECT
    merge_sha, branch, sha, c['subject'] AS subject, c['verdict'] AS verdict, c['reason'] AS reason,
    c['backport_sha'] AS backport_sha
FROM (
    SELECT v.merge_sha, v.branch, n.sha, unnest(v.commits) AS c
    FROM named_parts n JOIN {{rows}} v ON v.merge_sha = n.merge_sha WHERE n.sha IS NOT NULL
)
WHERE c['sha'] = sha;

CREATE TEMP TABLE named_verdicts AS
SELECT
    v.* REPLACE (
        coalesce(c.verdict, v.verdict) AS verdict, coalesce(c.reason, v.reason) AS reason,
        v.exact AND coalesce(c.reason = v.reason, true) AS exact,
        CASE WHEN c.sha IS NULL THEN v.backport_sha ELSE c.backport_sha END AS backport_sha,
        CASE
            WHEN c.sha IS NULL THEN v.missing_commits
            WHEN c.verdict = 'gap' AND v.reason = 'partial' THEN [arrow_cast(c.sha, 'Utf8')]
            ELSE $no_texts
        END AS missing_commits,
        CASE WHEN c.sha IS NULL THEN v.open_security_commits END AS open_security_commits
    ),
    n.sha AS part_sha
FROM named_parts n JOIN {{rows}} v ON v.merge_sha = n.merge_sha
LEFT JOIN part_verdicts c ON c.merge_sha = v.merge_sha AND c.branch = v.branch;

CREATE TEMP TABLE notes_part WITH (role = 'notes') AS
SELECT DISTINCT concat('This is about the commit "', subject, '" alone, which is one of several in this change.') AS note
FROM part_verdicts;
