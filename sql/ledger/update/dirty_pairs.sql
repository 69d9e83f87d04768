-- Divides the pairs of a batch into those whose stored judgement still holds, and those to judge.
--
-- needs: ledger_pairs, chosen_changes, signals, policies, contained_changes, fix_versions, open_backports, file_stamps
-- gives: stamped_pairs (one row for each change and release branch whose files are stamped)
-- gives: pair_stamps (one row for each of `ledger_pairs`, with the three parts of its stamp)
-- gives: clean_rows (the row of `verdicts` for each pair whose stamp is unchanged)
-- gives: pairs (one row for each of the others)

-- include: ledger/update/file_stamps.sql

-- The trunk's files are in each change's `trunk_stamp`.
CREATE TEMP TABLE stamped_pairs AS
SELECT p.merge_sha, p.branch
FROM (SELECT branch FROM policies WHERE NOT is_trunk) b
JOIN (SELECT merge_sha, branch FROM ledger_pairs UNION SELECT merge_sha, source_branch FROM signals) p ON p.branch = b.branch;

CREATE TEMP TABLE pair_stamps AS
WITH
fix_stamps AS (
    SELECT
        s.merge_sha, stamp(c.trunk_stamp, f.stamp) AS source_stamp,
        stamp(
            c.evidence_stamp, source.stamp, s.title, s.is_security, array_sort(s.security_commits), s.is_chore, s.is_bundle,
            s.advisories
        ) AS stamp
    FROM chosen_changes c JOIN (policies source JOIN signals s ON s.source_branch = source.branch) ON s.merge_sha = c.merge_sha
    LEFT JOIN file_stamps f ON f.merge_sha = s.merge_sha AND f.branch = s.source_branch
)
SELECT
    p.merge_sha, p.branch, s.source_stamp, b.tip_stamp,
    stamp(s.stamp, b.stamp, f.stamp, k.has_merge, x.is_done, o.branch, o.number) AS own_stamp
FROM fix_stamps s JOIN (policies b JOIN ledger_pairs p ON p.branch = b.branch) ON p.merge_sha = s.merge_sha
LEFT JOIN file_stamps f ON f.merge_sha = p.merge_sha AND f.branch = p.branch
LEFT JOIN contained_changes k ON k.merge_sha = p.merge_sha AND k.branch = p.branch
LEFT JOIN fix_versions x ON x.merge_sha = p.merge_sha AND x.branch = p.branch
LEFT JOIN open_backports o ON o.merge_sha = p.merge_sha AND o.branch = p.branch;

CREATE TEMP TABLE clean_rows AS
SELECT v.* FROM pair_stamps p JOIN verdicts v ON v.merge_sha = p.merge_sha AND v.branch = p.branch
WHERE v.stamp = stamp(
    p.own_stamp, CASE WHEN v.reads_source THEN p.source_stamp END, CASE WHEN v.reads_whole_branch THEN p.tip_stamp END
);

CREATE TEMP TABLE pairs AS
SELECT p.merge_sha, p.branch
FROM clean_rows c RIGHT ANTI JOIN pair_stamps p ON c.merge_sha = p.merge_sha AND c.branch = p.branch;
