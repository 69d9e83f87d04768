-- The decisions and constraints that bear on the change, each checked against the lines that it adds.
--
-- docs/reviews.md describes the verdicts, the causes and the limits.
--
-- needs: attachments, change, changed_files, changed_hunks, decision_symbols, live_decisions, $has_rationale
-- needs: $has_repo, $rationale_diff, $rationale_file_rows, $rationale_files, $rationale_rows, $rationale_tokens
-- gives: rationale (one row for each decision that is printed)
-- gives: rationale_causes (one row for each reason why the check is incomplete)
-- gives: verdict (one row, or none if the tier has no rationale)

-- include: review/attachments.sql

-- A decision's text is cut to this length when it is recorded, so all that the lake has is printed.
SET max_decision_characters = 20000;

-- The attachments of the first few files, source first.
CREATE TEMP TABLE checked_attachments AS
WITH
first_files AS (SELECT path FROM changed_files ORDER BY class <> 'source', path LIMIT $rationale_files)
SELECT a.*,
    dense_rank() OVER (
        PARTITION BY a.path ORDER BY d.is_constraint DESC, d.is_pinned DESC, d.recorded_at DESC, d.id
    ) AS rank_in_file
FROM first_files f JOIN attachments a ON a.path = f.path JOIN live_decisions d ON d.id = a.id
WHERE $has_rationale;

-- The added lines of the start of the diff. `cause` says why some may be missing.
CREATE TEMP TABLE added_lines AS
WITH
measured AS (
    SELECT *, sum(length(hunk)) OVER (ORDER BY position) - length(hunk) AS before
    FROM changed_hunks WHERE hunk IS NOT NULL
),
totals AS (
    SELECT
        string_agg(hunk_lines(left(hunk, $rationale_diff - before), 'added'), chr(10))
            FILTER (WHERE before < $rationale_diff) AS added,
        max(before + length(hunk)) > $rationale_diff AS is_cut, bool_or(is_malformed) AS is_malformed
    FROM measured
)
SELECT t.added,
    CASE
        WHEN c.is_unread THEN 'diff_unread' WHEN t.is_cut THEN 'diff_cut' WHEN t.is_malformed THEN 'diff_malformed'
    END AS cause
FROM change c CROSS JOIN totals t;

CREATE TEMP TABLE judged_decisions AS
WITH
attached AS (
    SELECT d.*, checked_names(d.value, d.is_constraint) AS names_to_check
    FROM (SELECT DISTINCT id FROM checked_attachments WHERE rank_in_file <= $rationale_file_rows) a
    JOIN live_decisions d ON d.id = a.id
),
-- A name must be a whole word. `strpos` rules out most names before the regular expression is built.
added_names AS (
    SELECT n.id, array_agg(n.name ORDER BY n.name) AS names
    FROM (SELECT id, unnest(names_to_check) AS name FROM attached) n
    JOIN added_lines d ON strpos(d.added, n.name) > 0 AND regexp_like(
        d.added, concat('(^|[^A-Za-z0-9_])', regexp_replace(n.name, '([.$])', '\\\1', 'g'), '($|[^A-Za-z0-9_])')
    )
    GROUP BY n.id
),
checked AS (
    SELECT r.*, f.names, cardinality(r.names_to_check) > 0 OR r.is_value_cut AS has_check,
        CASE
            WHEN f.names IS NOT NULL THEN NULL
            WHEN cardinality(r.names_to_check) > 0 AND d.cause IS NOT NULL THEN d.cause
            WHEN r.is_value_cut THEN 'value_cut'
        END AS cause
    FROM attached r CROSS JOIN added_lines d LEFT JOIN added_names f ON f.id = r.id
)
SELECT *,
    CASE
        WHEN names IS NOT NULL THEN 'check' WHEN cause IS NOT NULL THEN 'unknown' WHEN has_check THEN 'clear'
    END AS verdict,
    row_number() OVER (
        ORDER BY names IS NULL, has_check DESC, is_constraint DESC, is_pinned DESC, recorded_at DESC, id
    ) AS rank
FROM checked;

-- Whether each decision's code is unchanged, changed or gone on the trunk since the decision was recorded.
CREATE TEMP TABLE code_states AS
WITH
trunk AS (SELECT branch FROM branches WHERE is_trunk),
kept AS (
    SELECT a.id, a.path, a.target, a.name, a.is_gone, r.recorded_at, c.ordinal
    FROM (SELECT * FROM judged_decisions WHERE rank <= $rationale_rows) r JOIN checked_attachments a ON a.id = r.id
    LEFT JOIN commits c ON c.sha = r.recorded_sha
),
existing_targets AS (
    SELECT DISTINCT k.id, k.target FROM kept k JOIN (trunk t JOIN files f ON f.branch = t.branch)
        ON k.target IN (f.path, '.') OR starts_with(f.path, concat(k.target, '/'))
),
later_files AS (
    SELECT k.id, k.target, k.name, unnest(c.files) AS path, c.merge_sha
    FROM (SELECT DISTINCT id, target, name, recorded_at, ordinal FROM kept) k
    JOIN (trunk t JOIN pr_history c ON c.branch = t.branch)
        ON coalesce(c.ordinal > k.ordinal, c.merged_at > k.recorded_at)
),
touched AS (SELECT * FROM later_files WHERE target IN (path, '.') OR starts_with(path, concat(target, '/'))),
edited AS (
    SELECT id FROM touched WHERE name IS NULL
    UNION
    SELECT t.id
    FROM (SELECT * FROM touched WHERE name IS NOT NULL) t JOIN hunks h ON h.path = t.path AND h.merge_sha = t.merge_sha
    WHERE array_has(hunk_symbols(h.hunk), t.name)
)
SELECT k.id, min(k.path) AS path,
    CASE
        WHEN bool_and(k.is_gone OR p.id IS NULL) THEN 'gone'
        WHEN bool_or(k.is_gone OR p.id IS NULL OR e.id IS NOT NULL) THEN 'changed'
        ELSE 'unchanged'
    END AS code_state
FROM kept k LEFT JOIN existing_targets p ON p.id = k.id AND p.target = k.target LEFT JOIN edited e ON e.id = k.id
GROUP BY k.id;

CREATE TEMP TABLE rationale_causes AS
WITH
facts AS (
    SELECT
        (SELECT count(*) FROM branches WHERE is_trunk) > 0 AS has_trunk,
        (SELECT count(*) FROM changed_files) AS files,
        (SELECT bool_or(is_files_cut) FROM change) AS is_files_cut,
        (SELECT max(rank_in_file) FROM checked_attachments) AS most_rows,
        (SELECT count(*) FROM judged_decisions WHERE rank > $rationale_rows AND has_check) AS unread_rows,
        (SELECT count(*) FROM decision_symbols) AS symbol_rows,
        (SELECT count(*) FROM branches b JOIN file_stats f ON f.branch = b.branch AND b.is_trunk) AS indexed_files,
        (
            SELECT count(*)
            FROM changed_files c
            JOIN file_stats f ON f.path = c.path
            JOIN branches b ON b.branch = f.branch AND b.is_trunk
            WHERE f.language IS NOT NULL AND f.parsed NOT IN ('whole', 'with_errors')
        ) AS unparsed_files
),
all_causes AS (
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
    SELECT cause FROM judged_decisions WHERE rank <= $rationale_rows
)
SELECT cause FROM all_causes WHERE cause IS NOT NULL AND $has_rationale;

CREATE TEMP TABLE verdict WITH (role = 'verdict') AS
SELECT
    CASE
        WHEN checks > 0 THEN 'check' WHEN causes IS NOT NULL THEN 'unknown' WHEN clears > 0 THEN 'clear' ELSE 'none'
    END AS verdict,
    causes, kept
FROM (
    SELECT
        count(*) FILTER (WHERE verdict = 'check') AS checks, count(*) FILTER (WHERE verdict = 'clear') AS clears,
        count(*) AS kept
    FROM judged_decisions WHERE rank <= $rationale_rows
)
CROSS JOIN (SELECT string_agg(cause, ', ' ORDER BY cause) AS causes FROM rationale_causes)
WHERE $has_rationale;

-- As many whole rows as fit in the section's own budget, and always the first.
CREATE TEMP TABLE rationale AS
WITH
written AS (
    SELECT r.*, s.path, s.code_state, concat(
        '- ', CASE WHEN r.is_constraint THEN 'Constraint ' ELSE 'Decision ' END, markdown_code(r.id), ' (',
        concat_ws(
            '; ', r.verdict || coalesce(' ' || markdown_code(array_to_string(r.names, ', ')), ''), r.cause,
            CASE WHEN r.is_pinned THEN 'pinned' END, nullif(r.status, 'active'), concat('code ', s.code_state),
            'from ' || markdown_code(r.source)
        ),
        '): ', markdown_text(r.value, $max_decision_characters), chr(10)
    ) AS markdown
    FROM judged_decisions r JOIN code_states s ON s.id = r.id
)
SELECT * FROM (SELECT *, sum(token_count(markdown)) OVER (ORDER BY rank) AS tokens_so_far FROM written)
WHERE rank = 1 OR tokens_so_far <= $rationale_tokens;
