-- The section "Recent changes" of a pack.
--
-- needs: ranked_files, recent_changes, $quoted_name_characters, $quoted_title_characters, $shown_sha_length
-- gives: changed_files (one row for each file that the task is likely to change)
-- gives: file_history (one row for each of those files and recent change that touched it)
-- gives: change_rows (one row for each line of the section)

-- include: context/files.sql
-- include: context/history_search.sql
-- include: shared/constants/quote_lengths.sql
-- include: shared/constants/shown_sha.sql

-- The task is assumed to change this many of the best files. Changes, conventions and decisions are about those.
SET max_changed_files = 3;
-- How many of each file's newest changes are listed.
SET max_changes_per_file = 2;
-- How much of a review comment is quoted.
SET quoted_comment_characters = 160;

CREATE TEMP TABLE changed_files AS
SELECT path, class FROM ranked_files WHERE file_rank <= $max_changed_files;

CREATE TEMP TABLE recent_touches AS SELECT ordinal, unnest(files) AS path FROM recent_changes;

CREATE TEMP TABLE file_history AS
SELECT c.merge_sha, c.pr_number, c.title, c.merged_at, c.ordinal, c.files, t.path
FROM changed_files f JOIN recent_touches t ON t.path = f.path JOIN recent_changes c ON c.ordinal = t.ordinal;

CREATE TEMP TABLE change_rows AS
WITH
newest AS (
    SELECT merge_sha, pr_number, title, merged_at, ordinal, min(path) AS path
    FROM (SELECT *, row_number() OVER (PARTITION BY path ORDER BY ordinal DESC) AS age FROM file_history)
    WHERE age <= $max_changes_per_file
    GROUP BY merge_sha, pr_number, title, merged_at, ordinal
),
first_comments AS (
    SELECT n.merge_sha, first_value(
        concat(
            markdown_text(coalesce(r.author, 'A reviewer'), $quoted_name_characters), ': ',
            markdown_text(r.body, $quoted_comment_characters)
        )
        ORDER BY r.created_at, r.id
    ) AS comment
    FROM newest n JOIN pr_reviews r ON r.pr_number = n.pr_number AND r.path = n.path
    WHERE NOT r.is_bot AND r.in_reply_to IS NULL GROUP BY n.merge_sha
)
SELECT 'changes' AS section, row_number() OVER (ORDER BY n.ordinal DESC) AS rank,
    concat(
        to_char(n.merged_at, '%Y-%m-%d'), ' ', coalesce('#' || n.pr_number, left(n.merge_sha, $shown_sha_length)), ' ',
        markdown_text(n.title, $quoted_title_characters), ', in ', markdown_code(n.path), chr(10) || '  - ' || c.comment
    ) AS text
FROM newest n LEFT JOIN first_comments c ON c.merge_sha = n.merge_sha;
