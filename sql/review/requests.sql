-- What reviewers keep asking for in the folders of `changed_files`, or in files of their kinds.
--
-- Two sentences make the same request if most of their words are the same. Comments that only share a phrase or an
-- identifier are about different things.
--
-- needs: changed_files, changed_kinds, past_changes
-- gives: review_rules (one row for each request: an `example`, and in how many of `total` pull requests it was made)

-- include: review/kinds.sql

-- A request comes at the start of a comment, so only this much is read.
SET request_characters = 600;
-- Sentences are compared in pairs, so only the latest comments are read.
SET max_request_comments = 2000;
-- One word is no request, and a sentence of more words than this is about one piece of code.
SET max_request_words = 12;
-- The Dice coefficient of two sentences that say the same. At 2/3, "add this file" is like "add a newline to the file".
SET min_request_likeness = 0.7;
-- A request is a habit once reviewers have made it on this many pull requests.
SET min_request_support = 3;
-- How many such requests are quoted.
SET max_review_rules = 3;
-- Code blocks, quotations and addresses are not the reviewer's words.
SET not_prose_pattern = '(?s)```.*?(```|$)|(?m:^\s*>[^\n]*)|https?://\S+';
-- The stems of words that any review has: politeness, doubt, praise, and talk of the pull request itself.
SET review_filler = string_to_array(concat_ws(' ',
    'look like think make sens sure mayb need use want seem know lgtm nit not no one here just better instead pleas',
    'could would should shouldn can may also good nice thank great catch ok okay yes yeah done fix same abov below ditto',
    'perhap probabl guess realli actual bit thing someth line code function though still now right well idea reason ani',
    'whi did doe don isn doesn see say mean agre sorri wrong correct true fine veri much too more pr feel free ignor',
    'follow up separ get even onli anyway sinc way suggest prefer worth chang'
), ' ');

-- The comments that open a thread, apart from those of bots and of the pull request's author.
CREATE TEMP TABLE subject_comments AS
WITH
subjects AS (
    SELECT regexp_replace(path, '[^/]*$', '') AS subject, false AS is_kind FROM changed_files
    UNION SELECT kind, true FROM changed_kinds
),
threads AS (
    SELECT r.id, r.pr_number, r.path, left(r.body, $request_characters) AS body
    FROM (SELECT DISTINCT pr_number FROM past_changes) p JOIN pr_reviews r ON r.pr_number = p.pr_number
    LEFT ANTI JOIN gh_items g ON g.number = r.pr_number AND g.author = r.author
    WHERE NOT r.is_bot AND r.in_reply_to IS NULL
)
SELECT s.subject, s.is_kind, t.id, t.pr_number, t.body
FROM subjects s JOIN threads t
    ON (s.is_kind AND ends_with(t.path, substr(s.subject, 2))) OR regexp_replace(t.path, '[^/]*$', '') = s.subject
QUALIFY dense_rank() OVER (ORDER BY t.id DESC) <= $max_request_comments;

-- An identifier counts as one word.
CREATE TEMP TABLE request_sentences AS
WITH
sentences AS (
    SELECT id, pr_number, unnest(string_to_array(regexp_replace(
        regexp_replace(body, $not_prose_pattern, chr(10), 'g'), '([.?!])\s+', concat('${1}', chr(10)), 'g'
    ), chr(10))) AS text
    FROM (SELECT DISTINCT id, pr_number, body FROM subject_comments)
),
stemmed AS (
    SELECT id, pr_number, regexp_replace(text, '^[\s*-]+|\s+$', '', 'g') AS text,
        array_except(string_to_array(search_terms(replace(lower(text), '_', '')), ' '), $review_filler) AS words
    FROM sentences
)
SELECT *, cardinality(words) AS size, row_number() OVER (ORDER BY id, text) AS sentence
FROM stemmed WHERE cardinality(words) BETWEEN 2 AND $max_request_words AND strpos(text, ' ') > 0;

-- Each sentence, with those that say the same on files of one subject. It is among them itself.
CREATE TEMP TABLE alike_sentences AS
WITH
words AS (SELECT sentence, size, unnest(words) AS word FROM request_sentences),
pairs AS (
    SELECT a.sentence, b.sentence AS other
    FROM words a JOIN words b ON b.word = a.word
    GROUP BY a.sentence, b.sentence, a.size, b.size HAVING 2 * count(*) >= $min_request_likeness * (a.size + b.size)
),
placed AS (
    SELECT s.sentence, s.text, s.pr_number, c.subject, c.is_kind
    FROM request_sentences s JOIN subject_comments c ON c.id = s.id
)
SELECT a.subject, a.is_kind, a.sentence, a.text, p.other, b.pr_number
FROM pairs p JOIN placed a ON a.sentence = p.sentence JOIN placed b ON b.sentence = p.other AND b.subject = a.subject;

CREATE TEMP TABLE review_rules AS
WITH
recurring AS (
    SELECT subject, is_kind, sentence, text AS example, count(DISTINCT pr_number) AS support
    FROM alike_sentences GROUP BY subject, is_kind, sentence, text HAVING count(DISTINCT pr_number) >= $min_request_support
),
ranked AS (
    SELECT *, row_number() OVER (ORDER BY support DESC, is_kind, length(example), sentence, subject) AS rank FROM recurring
),
-- A request is given once: by the wording that is the best for every sentence that is like it.
claims AS (
    SELECT r.rank, min(r.rank) OVER (PARTITION BY a.other) AS best_rank
    FROM ranked r JOIN alike_sentences a ON a.sentence = r.sentence AND a.subject = r.subject
)
SELECT r.subject, r.is_kind, r.example, r.support, t.total
FROM (SELECT rank FROM claims GROUP BY rank HAVING min(best_rank) = rank) c JOIN ranked r ON r.rank = c.rank
JOIN (SELECT subject, count(DISTINCT pr_number) AS total FROM subject_comments GROUP BY subject) t ON t.subject = r.subject
ORDER BY r.rank LIMIT $max_review_rules;
