-- The text of each file to read, and where its licence header ends.
--
-- needs: ranked_files, tip_files
-- gives: file_texts (one row for each of those files that has a text; `licence_lines` is 0 if it has no such header)

-- include: context/files.sql

-- The comments and blank lines that a file opens with. A `#` that a letter follows is a directive of C.
SET opening_comments_pattern =
    '^\x{feff}?(?:\s|/\*(?:[^*]|\*+[^*/])*\*+/|<!--(?s:.*?)-->|<\?php|(?://|--|;|dnl |#[ \t!#])[^\n]*|#+\r?\n)*';
-- Those up to the last words of a licence, and on to the end of that comment or paragraph.
SET licence_pattern = concat(
    '(?is)^.*(?:copyright|spdx-licen[sc]e|all rights reserved|warrant(?:y|ies)|licen[sc]ed under|licen[sc]e file|',
    'public licen[sc]e|under the [^\n]{0,40}licen[sc]e).*?(?:\*/|-->|\n(?:#|//)?\s*\n|$)\s*'
);
-- A longer header is mostly the file's documentation, and stays.
SET max_licence_lines = 50;

CREATE TEMP TABLE file_texts AS
WITH
headers AS (
    SELECT f.path, b.text,
        -- In docs, a `#` starts a heading.
        CASE WHEN f.class <> 'docs' THEN
            regexp_match(regexp_match(b.text, $opening_comments_pattern)[1], $licence_pattern)[1]
        END AS header
    FROM (ranked_files r JOIN tip_files f ON f.path = r.path) JOIN blobs b ON b.blob_id = f.blob_id
)
SELECT path, string_to_array(text, chr(10)) AS lines,
    -- A file that has nothing else keeps its header.
    CASE WHEN header <> text AND regexp_count(header, '\n') <= $max_licence_lines
        THEN regexp_count(header, '\n') ELSE 0
    END AS licence_lines
FROM headers;
