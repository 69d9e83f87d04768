-- Groups the commits of a release by the change that each is, or copies, and drops what the release also reverts.
--
-- needs: release_range, $security_pattern
-- gives: partial_entries (one row for each entry that has only some of its original's commits, with their `subjects`)
-- gives: release_entries (one row for each entry; `landed_sha` is the change that brought it to this release)

CREATE TEMP TABLE release_commits AS
SELECT m.sha, m.merge_sha, m.ordinal, m.subject, m.message, m.author, m.patch_id, m.touches_source,
    cardinality(m.parents) > 1 AS is_merge
FROM release_range r JOIN commits m ON reaches(r.reach, m.ordinal) AND NOT coalesce(reaches(r.from_reach, m.ordinal), false);

-- What a merge states holds for each of its commits.
CREATE TEMP TABLE release_links AS
WITH stated AS (SELECT l.*, m.is_merge, m.message FROM release_commits m JOIN links l ON l.sha = m.sha)
SELECT m.sha, m.ordinal, l.kind, l.evidence, l.target_sha, l.target_merge_sha, l.is_merge AS is_inherited
FROM stated l JOIN release_commits m ON m.merge_sha = l.merge_sha AND (l.is_merge OR m.sha = l.sha)
WHERE NOT m.is_merge AND l.target_merge_sha IS NOT NULL AND l.kind IN ('backport_of', 'reverts', 'relands')
    AND NOT (l.kind = 'reverts' AND regexp_like(l.message, '(?i)partial(ly)? revert'));

-- A commit's own record outranks its patch id, and that its merge's record and an equal subject. Of a chain of copies the
-- first counts: an upstream's, or else the trunk's.
CREATE TEMP TABLE release_originals AS
WITH
claims AS (
    SELECT sha, target_sha, target_merge_sha,
        CASE WHEN evidence = 'same_subject' THEN 4 WHEN is_inherited THEN 3 ELSE 1 END AS strength
    FROM release_links WHERE kind = 'backport_of'
    UNION ALL
    SELECT m.sha, o.sha, o.merge_sha, 2 FROM release_commits m JOIN commits o ON o.patch_id = m.patch_id
),
outside AS (
    SELECT k.*, c.merged_at, CASE WHEN b.is_upstream THEN 1 WHEN b.is_trunk THEN 2 ELSE 3 END AS distance
    FROM release_range r JOIN (
        (SELECT branch, is_trunk, is_upstream FROM branches) b
        JOIN (claims k JOIN pr_history c ON c.merge_sha = k.target_merge_sha) ON c.branch = b.branch
    ) ON NOT reaches(r.reach, c.ordinal)
    JOIN release_commits m ON m.sha = k.sha JOIN pr_history own ON own.merge_sha = m.merge_sha
    -- With no record, an original is in the same files, and is no other release branch's copy.
    WHERE k.strength IN (1, 3) OR ((b.is_trunk OR b.is_upstream) AND array_has_any(c.files, own.files))
)
SELECT DISTINCT sha, target_sha, target_merge_sha FROM outside
QUALIFY rank() OVER (PARTITION BY sha ORDER BY distance = 3, strength, distance, CASE WHEN strength IN (2, 4) THEN merged_at END DESC) = 1;

-- A revert may name a commit, its original, or the merge of either.
CREATE TEMP TABLE undone_commits AS
WITH
names AS (
    SELECT m.sha, m.ordinal, unnest([m.sha, m.merge_sha, o.target_sha, o.target_merge_sha]) AS name
    FROM release_commits m LEFT JOIN release_originals o ON o.sha = m.sha WHERE NOT m.is_merge
),
events AS (
    SELECT n.sha, l.sha AS event_sha, l.ordinal, l.kind = 'reverts' AS is_revert
    FROM release_links l JOIN names n ON n.name = l.target_sha AND n.ordinal < l.ordinal
    WHERE l.kind <> 'backport_of'
)
SELECT sha FROM events GROUP BY sha HAVING first_value(is_revert ORDER BY ordinal DESC, is_revert)
UNION
SELECT event_sha FROM events;

CREATE TEMP TABLE notes_reverted WITH (role = 'notes') AS
SELECT concat('Left out, as they revert or are reverted within the release: ', count(*), ' commits.') AS note
FROM undone_commits HAVING count(*) > 0;

-- A backport's commit that has no original only adapts the others, unless it is about security or the backport carries
-- several fixes. Then it is an entry of its own, with its `subject`.
CREATE TEMP TABLE release_entries AS
WITH
kept AS (
    SELECT m.*, o.target_merge_sha AS original, o.target_sha AS original_commit, regexp_like(m.message, $security_pattern) AS is_security
    FROM release_commits m LEFT ANTI JOIN undone_commits u ON u.sha = m.sha LEFT JOIN release_originals o ON o.sha = m.sha
    WHERE NOT m.is_merge
),
carried AS (SELECT merge_sha, count(DISTINCT original) AS originals, min(original) AS first FROM kept GROUP BY merge_sha),
placed AS (
    SELECT k.*, c.originals, k.original IS NULL AND (c.originals > 1 OR (c.originals = 1 AND k.is_security)) AS is_own, c.first
    FROM carried c JOIN kept k ON k.merge_sha = c.merge_sha
)
SELECT
    entry_sha AS merge_sha, min(ordinal) AS ordinal, first_value(merge_sha ORDER BY ordinal) AS landed_sha,
    max(CASE WHEN is_own THEN subject END) AS subject, max(CASE WHEN is_own THEN author END) AS commit_author,
    bool_and(originals < 2 AND NOT is_own AND NOT has_own) AS is_alone,
    string_agg(message, chr(10)) FILTER (WHERE is_security AND (is_own OR originals > 1) AND coalesce(touches_source, true))
        AS security_text,
    array_agg(arrow_cast(sha, 'Utf8') ORDER BY ordinal) AS commits,
    array_agg(arrow_cast(original_commit, 'Utf8') ORDER BY ordinal) FILTER (WHERE original_commit IS NOT NULL) AS original_commits
FROM (
    SELECT *, coalesce(original, CASE WHEN NOT is_own THEN first END, merge_sha) AS entry_sha,
        bool_or(is_own) OVER (PARTITION BY merge_sha) AS has_own
    FROM placed
)
GROUP BY entry_sha, CASE WHEN is_own THEN sha END;

-- The original's title may describe what was left behind, so such an entry also says what was taken.
CREATE TEMP TABLE partial_entries AS
SELECT m.merge_sha, string_agg(CASE WHEN is_taken THEN m.subject END, '; ' ORDER BY m.ordinal) AS subjects
FROM (
    SELECT m.*, array_has(e.original_commits, arrow_cast(m.sha, 'Utf8')) AS is_taken
    FROM (SELECT * FROM release_entries WHERE original_commits IS NOT NULL) e JOIN commits m ON m.merge_sha = e.merge_sha
) m
GROUP BY m.merge_sha
HAVING NOT bool_or(is_taken AND cardinality(parents) > 1) AND bool_or(NOT is_taken AND cardinality(parents) < 2 AND touches_source);
