-- The notes of a release: one row for each change that it brings, under the name of its original.
--
-- needs: release_range, release_entries, partial_entries, entry_changes, signals
-- needs: $fix_title_pattern, $chore_pattern, $url
-- gives: policies (one row for each branch, with what `signals` reads of it)
-- gives: chosen_changes (one row for each change whose text is read)
-- gives: result (one row for each entry, in the order of the notes)

-- include: notes/range.sql
-- include: notes/entries.sql
-- include: backports/signals.sql
-- include: shared/change_names.sql (changes = chosen_changes, to = entry_changes)

SET longest_title = 300;

CREATE TEMP TABLE policies AS
SELECT branch, is_upstream IS TRUE AS is_upstream, NOT is_trunk AND is_upstream IS NOT TRUE AS is_release FROM branches;

CREATE TEMP TABLE chosen_changes AS
SELECT merge_sha FROM release_entries UNION SELECT landed_sha FROM release_entries;

CREATE TEMP TABLE epistemic WITH (role = 'epistemic') AS SELECT 'heuristic' AS epistemic;

CREATE TEMP TABLE listed_entries AS
WITH
-- What a backport says of security holds for its original, unless it carries several. Then only its own commits speak.
facts AS (
    SELECT
        e.*, c.pr_number, c.upstream_pr, coalesce(e.subject, c.title) AS title, coalesce(e.commit_author, c.author) AS author,
        t.subjects AS taken_part, c.name, landed.pr_number AS landed_pr, landed.name AS landed_name,
        change_url(CASE WHEN c.is_upstreams THEN c.project_url ELSE coalesce($url, c.project_url) END,
            coalesce(c.pr_number, c.upstream_pr), c.merge_sha) AS url,
        change_url(coalesce($url, landed.project_url), landed.pr_number, landed.merge_sha) AS landed_url,
        advisory_ids(concat_ws(' ',
            CASE WHEN e.subject IS NULL THEN array_to_string(s.advisories, ' ') END,
            CASE WHEN e.is_alone THEN array_to_string(b.advisories, ' ') END, e.security_text
        )) AS advisories,
        (e.subject IS NULL AND s.is_security) OR (e.is_alone AND b.is_security) OR e.security_text IS NOT NULL AS is_security,
        CASE
            WHEN e.subject IS NULL THEN s.fix_signal IS NOT NULL
            ELSE regexp_like(e.subject, $fix_title_pattern) AND NOT regexp_like(e.subject, $chore_pattern)
        END AS is_fix
    FROM release_entries e
    JOIN entry_changes c ON c.merge_sha = e.merge_sha JOIN entry_changes landed ON landed.merge_sha = e.landed_sha
    JOIN signals s ON s.merge_sha = e.merge_sha JOIN signals b ON b.merge_sha = e.landed_sha
    LEFT JOIN partial_entries t ON t.merge_sha = e.merge_sha
)
SELECT *, CASE WHEN is_security THEN 'security' WHEN is_fix THEN 'fixes' ELSE 'other' END AS section,
    CASE WHEN is_security THEN 1 WHEN is_fix THEN 2 ELSE 3 END AS section_number
FROM facts;

CREATE TEMP TABLE summary WITH (role = 'summary') AS
SELECT r.branch, r.from_tag, r.to_tag, r.to_sha, c.*
FROM release_range r CROSS JOIN (
    SELECT
        count(*) FILTER (WHERE section = 'security') AS security, count(*) FILTER (WHERE section = 'fixes') AS fixes,
        count(*) FILTER (WHERE section = 'other') AS other
    FROM listed_entries
) c;

CREATE TEMP TABLE notes_empty WITH (role = 'notes') AS
SELECT concat('Nothing has changed', ' since ' || from_tag, '.') AS note FROM summary WHERE security + fixes + other = 0;

CREATE TEMP TABLE notes_no_links WITH (role = 'notes') AS
SELECT 'The forge is not known, so there are no links. Give its address with --url.' AS note
FROM listed_entries HAVING count(*) > 0 AND count(url) = 0;

-- The first row has the title in its `markdown`, and the first of each section its heading.
SELECT
    e.section, e.merge_sha, e.pr_number, e.upstream_pr, e.title, e.author, e.url, e.advisories,
    CASE WHEN e.landed_sha <> e.merge_sha THEN e.landed_sha END AS backport_sha,
    CASE WHEN e.landed_sha <> e.merge_sha THEN e.landed_pr END AS backport_pr, e.commits, e.original_commits, e.taken_part,
    concat(
        CASE WHEN row_number() OVER (ORDER BY e.section_number, e.ordinal) = 1 THEN concat(
            '## ', markdown_text(coalesce(r.to_tag, r.branch), $longest_title), chr(10),
            chr(10) || 'Changes since ' || markdown_text(r.from_tag, $longest_title) || '.' || chr(10))
        END,
        CASE WHEN row_number() OVER (PARTITION BY e.section ORDER BY e.ordinal) = 1 THEN concat(
            chr(10), '### ', ['Security', 'Fixes', 'Other changes'][e.section_number], repeat(chr(10), 2))
        END,
        '- ', coalesce('[' || e.name || '](' || e.url || ')', e.name), ' ', markdown_text(e.title, $longest_title),
        ' (', markdown_text(e.author, $longest_title),
        CASE WHEN e.landed_sha <> e.merge_sha AND e.landed_pr IS NOT NULL
            THEN concat(', backported in ', coalesce('[' || e.landed_name || '](' || e.landed_url || ')', e.landed_name))
        END,
        ')', '. Only in part: ' || markdown_text(e.taken_part, $longest_title),
        '. ' || markdown_text(nullif(array_to_string(e.advisories, ', '), ''), $longest_title), chr(10)
    ) AS markdown
FROM release_range r CROSS JOIN listed_entries e
ORDER BY e.section_number, e.ordinal;
