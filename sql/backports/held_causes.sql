-- Judges whether a branch has a fix's cause: by ancestry, by a record of a backport, or by an edit of its own that does the
-- same. Any sign is enough, since a cause that is wrongly called absent hides a bug.
--
-- needs: policies, asked_causes, candidates, edits, branch_changes, $depth, $idle
-- gives: held_causes (one row for each of `asked_causes` that the branch has, or may have)

-- A branch has a cause if its own changes made this share of the cause's phrases, in the files that matter.
SET copied_cause_share = 0.4;

CREATE TEMP TABLE recorded_causes AS
WITH
-- A name of one commit stands for that and its merge. A name of a change stands for all its commits.
own_commits AS (
    SELECT a.named_sha, m.sha
    FROM (SELECT DISTINCT cause_sha, named_sha FROM asked_causes) a JOIN commits m ON m.merge_sha = a.cause_sha
    WHERE a.named_sha IN (m.sha, m.merge_sha) OR m.sha = m.merge_sha
),
backport_links AS (SELECT sha, target_sha FROM links WHERE kind = 'backport_of'),
-- The cause may itself be a backport.
with_originals AS (
    SELECT named_sha, unnest([c.sha, l.target_sha]) AS sha FROM own_commits c LEFT JOIN backport_links l ON l.sha = c.sha
),
with_backports AS (
    SELECT named_sha, unnest([c.sha, l.sha]) AS sha FROM with_originals c LEFT JOIN backport_links l ON l.target_sha = c.sha
),
copies AS (
    SELECT DISTINCT c.named_sha, coalesce(twin.ordinal, m.ordinal) AS ordinal
    FROM with_backports c JOIN commits m ON m.sha = c.sha LEFT JOIN commits twin ON twin.patch_id = m.patch_id
)
SELECT DISTINCT c.named_sha, b.branch FROM policies b JOIN copies c ON reaches(b.reach, c.ordinal);

CREATE TEMP TABLE unrecorded_causes AS
SELECT DISTINCT a.merge_sha, a.branch, a.cause_sha, a.named_sha
FROM recorded_causes r RIGHT ANTI JOIN asked_causes a ON a.named_sha = r.named_sha AND a.branch = r.branch
WHERE $depth = 'history';

-- The files that matter are those that the fix edits too. If there are none, all of the cause's do.
CREATE TEMP TABLE cause_files AS
SELECT c.merge_sha, c.cause_sha, c.year, c.path, c.lineage
FROM (SELECT DISTINCT merge_sha, lineage FROM edits) e
RIGHT JOIN (
    SELECT u.*, f.year, f.path, coalesce(a.lineage, f.path) AS lineage
    FROM (SELECT DISTINCT merge_sha, cause_sha FROM unrecorded_causes) u JOIN file_changes f ON f.merge_sha = u.cause_sha
    LEFT JOIN path_aliases a ON a.path = f.path
    WHERE f.class IN ('source', 'build', 'config')
) c ON e.merge_sha = c.merge_sha AND e.lineage = c.lineage
QUALIFY e.lineage IS NOT NULL OR count(e.lineage) OVER (PARTITION BY c.merge_sha, c.cause_sha) = 0;

CREATE TEMP TABLE cause_phrases AS
SELECT DISTINCT * FROM (
    SELECT f.cause_sha, f.path, f.lineage, h.merged_at, unnest(edit_keys(h.hunk)) AS key
    FROM (SELECT DISTINCT cause_sha, year, path, lineage FROM cause_files) f
    JOIN hunks h ON h.year = f.year AND h.path = f.path AND h.merge_sha = f.cause_sha
    WHERE h.kind = 'code'
);

CREATE TEMP TABLE copied_cause_phrases AS
WITH
paths AS (
    SELECT l.lineage, l.since, coalesce(a.path, l.lineage) AS path
    FROM (SELECT lineage, min(merged_at) - $idle AS since FROM cause_phrases GROUP BY lineage) l
    LEFT JOIN path_aliases a ON a.lineage = l.lineage
),
branch_phrases AS (
    SELECT o.ordinal, h.merged_at, p.lineage, unnest(edit_keys(h.hunk)) AS key
    FROM paths p
    JOIN ((SELECT DISTINCT merge_sha, ordinal FROM branch_changes) o JOIN hunks h ON h.merge_sha = o.merge_sha)
        ON h.path = p.path AND h.merged_at >= p.since
)
SELECT DISTINCT c.cause_sha, c.path, c.key, b.ordinal
FROM cause_phrases c JOIN branch_phrases b ON b.lineage = c.lineage AND b.key = c.key AND b.merged_at >= c.merged_at - $idle;

CREATE TEMP TABLE held_causes AS
WITH
sizes AS (
    SELECT f.merge_sha, f.cause_sha, sum(p.phrases) AS phrases
    FROM (SELECT cause_sha, path, count(*) AS phrases FROM cause_phrases GROUP BY 1, 2) p
    JOIN cause_files f ON f.cause_sha = p.cause_sha AND f.path = p.path
    GROUP BY 1, 2
),
copied AS (
    SELECT DISTINCT u.merge_sha, u.branch, u.cause_sha, u.named_sha, p.path, p.key
    FROM unrecorded_causes u JOIN candidates c ON c.merge_sha = u.merge_sha AND c.branch = u.branch
    JOIN cause_files f ON f.merge_sha = u.merge_sha AND f.cause_sha = u.cause_sha
    JOIN (branch_changes o JOIN copied_cause_phrases p ON p.ordinal = o.ordinal)
        ON o.branch = u.branch AND p.cause_sha = f.cause_sha AND p.path = f.path AND o.ordinal > c.history_start
)
SELECT a.merge_sha, a.branch, a.named_sha
FROM recorded_causes r JOIN asked_causes a ON a.named_sha = r.named_sha AND a.branch = r.branch
UNION
SELECT c.merge_sha, c.branch, c.named_sha
FROM sizes s JOIN copied c ON c.merge_sha = s.merge_sha AND c.cause_sha = s.cause_sha
GROUP BY c.merge_sha, c.branch, c.named_sha HAVING count(*) >= $copied_cause_share * max(s.phrases)
UNION
-- A copy of a cause whose diff is not in the lake cannot be ruled out.
SELECT u.merge_sha, u.branch, u.named_sha
FROM unrecorded_causes u JOIN pr_history c ON c.merge_sha = u.cause_sha WHERE c.diff_read <> 'hunks';
