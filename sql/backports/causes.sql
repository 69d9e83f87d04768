-- Finds the cause of each fix that a branch lacks, and says whether the branch lacks the cause too.
--
-- needs: fixes, candidates, findings, finding_counts, backport_records, fixes_named_causes, traced_origins, traced_history
-- needs: held_causes, $depth, $same_place_context
-- gives: traced_pairs (one row for each fix and branch where the fix's lines may be newer than the branch)
-- gives: asked_causes (one row for each fix, branch and change that may be the cause)
-- gives: cause_findings (one row for each fix and branch of those)

-- include: causes/named.sql (fixes = fixes)
-- include: backports/traces.sql
-- include: backports/held_causes.sql

-- A change of more hunks than this does not repair one thing.
SET most_traced_hunks = 40;

-- With no cause named, a branch lacks the cause if more than this share of the lines to repair came with changes that it
-- lacks.
SET newer_lines_share = 0.5;

-- However much is newer, the branch may have a bug of its own if it has a line to repair of this weight: three words.
SET standing_line_weight = 0.5;

-- A security fix is not cleared on a guess, so its lines are not traced. Nor are they if most hunks fit the branch as they are.
CREATE TEMP TABLE traced_pairs AS
SELECT c.merge_sha, c.branch, c.fork_ordinal, f.is_from_upstream
FROM fixes f JOIN candidates c ON c.merge_sha = f.merge_sha
JOIN finding_counts t ON t.merge_sha = c.merge_sha AND t.branch = c.branch
LEFT ANTI JOIN backport_records r ON r.merge_sha = c.merge_sha AND r.branch = c.branch
WHERE $depth = 'history' AND (f.is_from_trunk OR f.is_from_upstream) AND f.touches_source
    AND NOT (f.is_security OR f.is_bundle OR c.is_ancestor)
    AND t.lacking + t.diverged > 0 AND t.applied = 0 AND 2 * t.lacking_exactly <= t.hunks AND t.hunks <= $most_traced_hunks;

-- The lines of each traced pair. A line `stands` on the branch if its hunk is there line for line, or if its place has an
-- older form of it: all the words that the fix takes out, or other words where the fix takes out none.
CREATE TEMP TABLE traced_lines AS
SELECT
    merge_sha, branch, ordinal, weight, is_newer, is_exact OR has_older_form AS stands,
    is_removed AND (is_exact OR (has_older_form AND has_all_words)) AS is_still_faulty
FROM (
    SELECT
        p.merge_sha, p.branch, o.ordinal, o.is_removed, o.weight, o.wrote_it AND o.ordinal > p.fork_ordinal AS is_newer,
        coalesce(f.finding = 'lacking' AND f.exact, false) AS is_exact, coalesce(f.words = 1, false) AS has_all_words,
        coalesce(
            f.finding IN ('lacking', 'diverged') AND f.removed IS NOT NULL AND f.context >= $same_place_context
                AND coalesce(f.words = 1, f.other_words > 0) AND NOT (o.replaced_nothing AND o.ordinal > p.fork_ordinal),
            false
        ) AS has_older_form
    FROM traced_pairs p JOIN findings f ON f.merge_sha = p.merge_sha AND f.branch = p.branch
    JOIN traced_origins o ON o.edit = f.edit
);

-- `share` is that of the fix's lines which the change wrote.
CREATE TEMP TABLE asked_causes AS
WITH
shares AS (
    SELECT
        merge_sha, branch, ordinal, is_newer, stands, weight / sum(weight) OVER pair AS share,
        sum(CASE WHEN is_still_faulty THEN weight ELSE 0 END) OVER pair AS standing_weight
    FROM traced_lines WINDOW pair AS (PARTITION BY merge_sha, branch)
)
SELECT c.merge_sha, c.branch, n.cause_sha, n.named_sha, n.basis, n.is_complete, CAST(NULL AS DOUBLE) AS share
FROM fixes_named_causes n JOIN candidates c ON c.merge_sha = n.merge_sha WHERE NOT c.is_ancestor
UNION ALL
SELECT s.merge_sha, s.branch, h.merge_sha AS cause_sha, h.merge_sha AS named_sha, 'lines', true, sum(s.share)
FROM traced_history h JOIN shares s ON s.ordinal = h.ordinal
WHERE s.is_newer AND NOT s.stands AND round(s.standing_weight, 6) < $standing_line_weight
GROUP BY s.merge_sha, s.branch, h.merge_sha;

-- `evidence.sql` says what each column means. Sums are rounded, so that their order does not decide.
CREATE TEMP TABLE cause_findings AS
WITH
causes AS (
    SELECT a.*, a.basis <> 'lines' AS is_named, h.merge_sha IS NOT NULL AS is_held
    FROM held_causes h
    RIGHT JOIN asked_causes a ON a.merge_sha = h.merge_sha AND a.branch = h.branch AND a.named_sha = h.named_sha
)
SELECT
    merge_sha, branch,
    first_value(cause_sha ORDER BY is_held DESC, basis DESC, cause_sha) FILTER (WHERE is_named) AS named_cause,
    first_value(basis ORDER BY is_held DESC, basis DESC, cause_sha) FILTER (WHERE is_named) AS named_in,
    bool_or(is_named AND is_held) AS has_named_cause,
    coalesce(bool_and(is_complete AND NOT is_held) FILTER (WHERE is_named), false) AS lacks_named_cause,
    CASE WHEN round(sum(share) FILTER (WHERE NOT is_held), 6) > $newer_lines_share AND NOT bool_or(is_named AND is_held)
        THEN first_value(cause_sha ORDER BY round(share, 6) DESC, cause_sha) FILTER (WHERE NOT is_named AND NOT is_held)
    END AS absent_traced_cause
FROM causes GROUP BY merge_sha, branch;
