-- What goes into an OSV record. `engine/ops/src/osv.rs` puts it into that form.
--
-- needs: policies, asked_fixes, asked_advisories, fix_causes, fix_events, cause_events, release_statuses, $advisory, $osv, $url
-- gives: osv_facts (one row with `$osv`, else none)

-- The databases that the OSV schema knows. Any other id must start with `x_`.
SET osv_id_pattern = concat(
    '^(x_|(ASB-A|PUB-A|ALPINE|ALSA|ALBA|ALEA|AZL|BELL|BIT|CGA|CURL|CVE|DEBIAN|DRUPAL|DSA|DLA|ELA|DTSA|ECHO|EEF|GHSA|GO|GSD|HSEC',
    '|JLSEC|KUBE|LBSEC|LSN|MAL|MINI|MGASA|OESA|OSEC|OSV|openSUSE-SU|PHSA|PSF|PYSEC|RHBA|RHEA|RHSA|RLSA|RXSA|RSEC|RUSTSEC',
    '|SUSE-[SRFO]U|UBUNTU|USN|V8)-)'
);

-- The range starts at `0`, which is the start of the history, unless the cause of each fix is known.
CREATE TEMP TABLE osv_facts WITH (role = 'extra') AS
SELECT
    CASE WHEN regexp_like(id, $osv_id_pattern) THEN id ELSE concat('x_', id) END AS id,
    to_char(as_of, '%Y-%m-%dT%H:%M:%SZ') AS modified, aliases, summary, $url AS url,
    CASE WHEN with_cause = fixes THEN introduced ELSE ['0'] END AS introduced, fixed, affected, unknown
FROM (
    SELECT
        coalesce(a.id, advisory_ids($advisory)[1], $advisory, concat('FIX-', left(f.sha, 12))) AS id, a.aliases,
        coalesce(a.summary, f.title) AS summary
    FROM (SELECT * FROM asked_fixes ORDER BY ordinal LIMIT 1) f
    LEFT JOIN (SELECT * FROM asked_advisories ORDER BY id LIMIT 1) a ON true
    WHERE $osv
)
CROSS JOIN (SELECT max(as_of) AS as_of FROM policies)
CROSS JOIN (SELECT count(*) AS fixes FROM asked_fixes)
CROSS JOIN (SELECT count(DISTINCT merge_sha) AS with_cause FROM fix_causes WHERE role = 'cause' AND basis <> 'lost_trail')
CROSS JOIN (
    SELECT array_agg(DISTINCT arrow_cast(sha, 'Utf8') ORDER BY arrow_cast(sha, 'Utf8')) AS introduced FROM (
        SELECT sha FROM cause_events WHERE role = 'cause' AND kind <> 'revert'
        UNION ALL SELECT sha FROM fix_events WHERE kind = 'revert'
        UNION ALL
        SELECT sha FROM fix_causes
        WHERE role = 'lines' AND merge_sha IN (SELECT merge_sha FROM release_statuses WHERE reason = 'old_lines_present')
    )
)
CROSS JOIN (SELECT array_agg(DISTINCT sha ORDER BY sha) AS fixed FROM fix_events WHERE kind <> 'revert')
CROSS JOIN (
    SELECT
        array_agg(tag ORDER BY package, key, tag) FILTER (WHERE status = 'affected') AS affected,
        array_agg(tag ORDER BY package, key, tag) FILTER (WHERE status = 'unknown') AS unknown
    FROM release_statuses
);
