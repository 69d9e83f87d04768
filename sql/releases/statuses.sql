-- Says of each release whether it has the bug. A release has a fix or a cause if the newest of its events that the release
-- contains is no revert.
--
-- needs: line_tags, asked_fixes, fix_causes, fix_events, cause_events, named_verdicts, judgements, signals, policies
-- needs: $advisory, $grace
-- gives: release_statuses (one row for each release tag)

-- include: releases/events.sql

-- With these reasons a branch may have a change, and no commit can be named as having brought it.
SET undated_reasons = ['patch_present', 'version_present', 'fix_replaced', 'fix_version'];

CREATE TEMP TABLE fixes_in_tags AS
SELECT e.merge_sha, t.tag, e.kind, e.sha FROM line_tags t JOIN fix_events e ON reaches(t.reach, e.ordinal)
QUALIFY row_number() OVER (PARTITION BY e.merge_sha, t.tag ORDER BY e.ordinal DESC, e.kind DESC) = 1;

-- Of the causes that a release has, the one with the strongest role.
CREATE TEMP TABLE causes_in_tags AS
SELECT * FROM (
    SELECT e.*, t.tag FROM line_tags t JOIN cause_events e ON reaches(t.reach, e.ordinal)
    QUALIFY row_number() OVER (PARTITION BY e.merge_sha, e.cause_sha, e.role, t.tag ORDER BY e.ordinal DESC, e.kind DESC) = 1
)
WHERE kind <> 'revert'
QUALIFY row_number() OVER (PARTITION BY merge_sha, tag ORDER BY role, ordinal) = 1;

CREATE TEMP TABLE fix_statuses AS
WITH
causes AS (
    SELECT
        k.merge_sha, min(c.merged_at) AS oldest_at, bool_or(k.basis = 'lost_trail' AND k.role <> 'lines') AS is_trail_lost,
        first_value(k.cause_sha ORDER BY c.ordinal) FILTER (WHERE k.role = 'cause') AS cause_sha
    FROM fix_causes k JOIN pr_history c ON c.merge_sha = k.cause_sha GROUP BY k.merge_sha
),
unclear_causes AS (
    SELECT k.merge_sha, v.branch, min(c.merged_at) AS since
    FROM fix_causes k JOIN judgements v ON v.merge_sha = k.cause_sha JOIN pr_history c ON c.merge_sha = k.cause_sha
    WHERE k.role = 'cause' AND (v.verdict = 'unknown' OR array_has($undated_reasons, v.reason))
    GROUP BY k.merge_sha, v.branch
),
facts AS (
    SELECT
        t.tag, f.merge_sha, f.branch AS fix_branch, f.ordinal, t.ordinal IS NOT NULL AS is_ingested,
        x.kind AS fix_kind, x.sha AS event_sha, v.reason AS verdict_reason,
        y.role = 'cause' AS has_cause, y.role = 'oldest' AS has_older_lines,
        -- A name may be wrong, so it does not outweigh the old lines of a security fix.
        y.role = 'lines' AND ($advisory IS NOT NULL OR s.is_security) AS has_security_lines,
        CASE WHEN y.role = 'cause' THEN y.cause_sha ELSE c.cause_sha END AS cause_sha,
        CASE WHEN y.role = 'cause' AND y.kind = 'backport' THEN y.sha END AS cause_backport_sha,
        c.cause_sha IS NULL OR c.is_trail_lost AS is_cause_unknown, t.released_at < c.oldest_at - $grace AS is_before_cause,
        t.released_at >= f.merged_at - $grace AND (v.verdict = 'unknown' OR array_has($undated_reasons, v.reason))
            AS may_have_fix,
        t.released_at >= u.since - $grace AS may_have_cause, v.backport_sha IS NOT NULL AS is_backported_later
    FROM asked_fixes f CROSS JOIN (SELECT tag, branch, ordinal, released_at FROM line_tags) t
    LEFT JOIN fixes_in_tags x ON x.merge_sha = f.merge_sha AND x.tag = t.tag
    LEFT JOIN causes_in_tags y ON y.merge_sha = f.merge_sha AND y.tag = t.tag
    LEFT JOIN causes c ON c.merge_sha = f.merge_sha
    LEFT JOIN named_verdicts v ON v.merge_sha = f.merge_sha AND v.branch = t.branch
    LEFT JOIN unclear_causes u ON u.merge_sha = f.merge_sha AND u.branch = t.branch
    LEFT JOIN (SELECT merge_sha, is_security FROM signals) s ON s.merge_sha = f.merge_sha
)
SELECT
    tag, merge_sha, fix_branch, ordinal, cause_sha, cause_backport_sha,
    CASE WHEN fix_kind = 'backport' THEN event_sha END AS backport_sha,
    CASE WHEN fix_kind = 'revert' THEN event_sha END AS revert_sha,
    CASE
        WHEN NOT is_ingested THEN CASE WHEN is_before_cause AND NOT is_cause_unknown THEN 'before_cause' ELSE 'not_ingested' END
        WHEN fix_kind = 'original' AND verdict_reason = 'merge_dropped' THEN 'merge_dropped'
        WHEN fix_kind = 'original' THEN 'fix_in_ancestry'
        WHEN fix_kind = 'backport' THEN 'fix_backported'
        WHEN (has_cause OR has_security_lines) AND fix_kind = 'revert' THEN 'fix_reverted'
        WHEN (has_cause OR has_security_lines) AND may_have_fix THEN 'fix_unclear'
        WHEN has_cause AND cause_backport_sha IS NOT NULL THEN 'cause_backported'
        WHEN has_cause THEN 'cause_in_ancestry'
        WHEN has_security_lines THEN 'old_lines_present'
        WHEN is_cause_unknown THEN 'cause_unknown'
        WHEN has_older_lines THEN 'some_lines_older'
        WHEN may_have_cause THEN 'cause_unclear'
        -- Whoever backported the fix thought that the branch had the bug.
        WHEN is_backported_later THEN 'backported_without_cause'
        ELSE 'cause_absent'
    END AS reason
FROM facts;

-- Of several fixes, the worst decides. If some were made on the release's own branch, only those do; and else the trunk's.
CREATE TEMP TABLE release_statuses AS
WITH
statuses AS (
    SELECT
        s.*, t.branch, t.version, t.sha, t.released_at, t.is_prerelease, t.package, t.key,
        CASE
            WHEN s.reason IN ('fix_in_ancestry', 'fix_backported') THEN 'fixed'
            WHEN s.reason IN ('cause_absent', 'before_cause') THEN 'not_affected'
            WHEN s.reason IN ('cause_in_ancestry', 'cause_backported', 'old_lines_present', 'fix_reverted', 'merge_dropped')
                THEN 'affected'
            ELSE 'unknown'
        END AS status,
        CASE WHEN s.fix_branch = t.branch THEN 1 WHEN b.is_trunk THEN 2 ELSE 3 END AS nearness
    FROM line_tags t JOIN ((SELECT branch, is_trunk FROM policies) b JOIN fix_statuses s ON s.fix_branch = b.branch) ON s.tag = t.tag
)
SELECT * FROM statuses
QUALIFY row_number() OVER (
    PARTITION BY tag ORDER BY nearness, array_position(['affected', 'unknown', 'fixed', 'not_affected'], status), ordinal
) = 1;
