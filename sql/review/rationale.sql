-- The decisions and constraints that bear on the change, each checked against its added lines.

-- include: review/attachments.sql

CREATE TEMP TABLE read_attachments AS
WITH
first_files AS (SELECT path FROM changed_files ORDER BY class <> 'source', path LIMIT $rationale_files)
SELECT a.*, dense_rank() OVER (PARTITION BY a.path ORDER BY d.is_constraint DESC, d.is_pinned DESC, d.recorded_at DESC, d.id) AS place_in_file
FROM first_files f JOIN attachments a ON a.path = f.path JOIN live_decisions d ON d.id = a.id
WHERE $has_rationale;

CREATE TEMP TABLE read_diff AS
WITH
measured AS (SELECT *, sum(length(hunk)) OVER (ORDER BY place) - length(hunk) AS before FROM changed_hunks WHERE hunk IS NOT NULL),
totals AS (
    SELECT
        string_agg(hunk_lines(left(hunk, $rationale_diff - before), 'added'), chr(10)) FILTER (WHERE before < $rationale_diff) AS added,
        max(before + length(hunk)) > $rationale_diff AS is_cut, bool_or(is_malformed) AS is_malformed
    FROM measured
)
SELECT t.added, CASE WHEN c.is_unread THEN 'diff_unread' WHEN t.is_cut THEN 'diff_cut' WHEN t.is_malformed THEN 'diff_malformed' END AS cause
FROM change c CROSS JOIN totals t;

CREATE TEMP TABLE judged_rows AS
WITH
read_rows AS (
    SELECT d.*, checked_names(d.value, d.is_constraint) AS checked
    FROM (SELECT DISTINCT id FROM read_attachments WHERE place_in_file <= $rationale_file_rows) a JOIN live_decisions d ON d.id = a.id
),
found AS (
    SELECT n.id, array_agg(n.name ORDER BY n.name) AS names
    FROM (SELECT id, unnest(checked) AS name FROM read_rows) n
    JOIN read_diff d ON strpos(d.added, n.name) > 0
        AND regexp_like(d.added, concat('(^|[^A-Za-z0-9_])', regexp_replace(n.name, '([.$])', '\\\1', 'g'), '($|[^A-Za-z0-9_])'))
    GROUP BY n.id
),
judged AS (
    SELECT r.*, f.names, cardinality(r.checked) > 0 OR r.is_value_cut AS has_check,
        CASE
            WHEN f.names IS NOT NULL THEN NULL
            WHEN cardinality(r.checked) > 0 AND d.cause IS NOT NULL THEN d.cause
            WHEN r.is_value_cut THEN 'value_cut'
        END AS cause
    FROM read_rows r CROSS JOIN read_diff d LEFT JOIN found f ON f.id = r.id
)
SELECT *,
    CASE WHEN names IS NOT NULL THEN 'check' WHEN cause IS NOT NULL THEN 'unknown' WHEN has_check THEN 'clear' END AS verdict,
    row_number() OVER (ORDER BY names IS NULL, has_check DESC, is_constraint DESC, is_pinned DESC, recorded_at DESC, id) AS place
FROM judged;

-- What has become of each row's code on the trunk since it was recorded.
CREATE TEMP TABLE code_states AS
WITH
trunk AS (SELECT branch FROM branches WHERE is_trunk),
kept AS (
    SELECT a.id, a.path, a.place, a.name, a.is_gone, r.recorded_at, c.ordinal
    FROM (SELECT * FROM judged_rows WHERE place <= $rationale_rows) r JOIN read_attachments a ON a.id = r.id
    LEFT JOIN commits c ON c.sha = r.recorded_sha
),
present AS (
    SELECT DISTINCT k.id, k.place FROM kept k JOIN (trunk t JOIN files f ON f.branch = t.branch)
        ON k.place IN (f.path, '.') OR starts_with(f.path, concat(k.place, '/'))
),
later AS (
    SELECT k.id, k.place, k.name, unnest(c.files) AS path, c.merge_sha
    FROM (SELECT DISTINCT id, place, name, recorded_at, ordinal FROM kept) k
    JOIN (trunk t JOIN pr_history c ON c.branch = t.branch) ON coalesce(c.ordinal > k.ordinal, c.merged_at > k.recorded_at)
),
touched AS (SELECT * FROM later WHERE place IN (path, '.') OR starts_with(path, concat(place, '/'))),
edited AS (
    SELECT id FROM touched WHERE name IS NULL
    UNION
    SELECT t.id FROM (SELECT * FROM touched WHERE name IS NOT NULL) t JOIN hunks h ON h.path = t.path AND h.merge_sha = t.merge_sha
    WHERE array_has(hunk_symbols(h.hunk), t.name)
)
SELECT k.id, min(k.path) AS path,
    CASE WHEN bool_and(k.is_gone OR p.id IS NULL) THEN 'gone' WHEN bool_or(k.is_gone OR p.id IS NULL OR e.id IS NOT NULL) THEN 'changed' ELSE 'unchanged' END AS code_state
FROM kept k LEFT JOIN present p ON p.id = k.id AND p.place = k.place LEFT JOIN edited e ON e.id = k.id
GROUP BY k.id;

CREATE TEMP TABLE rationale_causes AS
WITH
facts AS (
    SELECT
        (SELECT count(*) FROM branches WHERE is_trunk) > 0 AS has_trunk,
        (SELECT count(*) FROM changed_files) AS files,
        (SELECT bool_or(is_files_cut) FROM change) AS is_files_cut,
        (SELECT max(place_in_file) FROM read_attachments) AS most_rows,
        (SELECT count(*) FROM judged_rows WHERE place > $rationale_rows AND has_check) AS unread_rows,
        (SELECT count(*) FROM decided_symbols) AS symbol_rows,
        (SELECT count(*) FROM branches b JOIN file_stats f ON f.branch = b.branch AND b.is_trunk) AS indexed_files,
        (
            SELECT count(*) FROM changed_files c JOIN file_stats f ON f.path = c.path JOIN branches b ON b.branch = f.branch AND b.is_trunk
            WHERE f.language IS NOT NULL AND f.parsed NOT IN ('whole', 'with_errors')
        ) AS unparsed_files
),
causes AS (
    SELECT unnest([
        CASE WHEN NOT $has_repo THEN 'no_repo' WHEN NOT has_trunk THEN 'trunk_not_readable' END,
        CASE WHEN files = 0 THEN 'no_paths' END,
        CASE WHEN is_files_cut THEN 'paths_maybe_cut' END,
        CASE WHEN files > $rationale_files THEN 'paths_not_read' END,
        CASE WHEN most_rows >= $rationale_file_rows THEN 'paths_at_row_ceiling' END,
        CASE WHEN has_trunk AND symbol_rows > 0 AND (indexed_files = 0 OR unparsed_files > 0) THEN 'links_not_read' END,
        CASE WHEN unread_rows > 0 THEN 'rows_not_read' END
    ]) AS cause
    FROM facts
    UNION
    SELECT cause FROM judged_rows WHERE place <= $rationale_rows
)
SELECT cause FROM causes WHERE cause IS NOT NULL AND $has_rationale;

CREATE TEMP TABLE verdict AS
SELECT CASE WHEN checks > 0 THEN 'check' WHEN causes IS NOT NULL THEN 'unknown' WHEN clears > 0 THEN 'clear' ELSE 'none' END AS verdict, causes, kept
FROM (
    SELECT count(*) FILTER (WHERE verdict = 'check') AS checks, count(*) FILTER (WHERE verdict = 'clear') AS clears, count(*) AS kept
    FROM judged_rows WHERE place <= $rationale_rows
)
CROSS JOIN (SELECT string_agg(cause, ', ' ORDER BY cause) AS causes FROM rationale_causes)
WHERE $has_rationale;

-- Whole rows up to the section's own budget, and always one.
CREATE TEMP TABLE rationale AS
WITH
written AS (
    SELECT r.*, s.path, s.code_state, concat(
        '- ', CASE WHEN r.is_constraint THEN 'Constraint ' ELSE 'Decision ' END, markdown_code(r.id), ' (',
        concat_ws('; ', r.verdict || coalesce(' ' || markdown_code(array_to_string(r.names, ', ')), ''), r.cause, CASE WHEN r.is_pinned THEN 'pinned' END,
            nullif(r.status, 'active'), concat('code ', s.code_state), 'from ' || markdown_code(r.source)),
        '): ', markdown_text(r.value, 20000), chr(10)
    ) AS markdown
    FROM judged_rows r JOIN code_states s ON s.id = r.id
)
SELECT * FROM (SELECT *, sum(token_count(markdown)) OVER (ORDER BY place) AS spent FROM written)
WHERE place = 1 OR spent <= $rationale_tokens;
