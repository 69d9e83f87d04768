-- The definitions that the task names, exactly or loosely. A rare name counts most.
--
-- `is_code` is true if the mention is surely of code, and not a plain word that happens to be a name too.
-- `is_name` is true if it is written as code. A type's name is not, and may just open a sentence.
-- The weights were tuned on real issues (docs/figures.md).
--
-- needs: mentions, tip_symbols
-- gives: named_symbols (one row for each mention and definition that fits it best, with a `strength`)

-- include: context/mentions.sql

-- A shorter name matches too much.
SET min_name_length = 3;
-- A name with more definitions than this points nowhere.
SET max_name_alternatives = 12;

-- An unknown name is compared with every definition, so only a few are, and only long ones.
SET max_loose_names = 10;
SET min_loose_name_length = 6;
-- A name may be one edit away from a definition, or from this length two edits. Two swapped letters are two edits.
SET two_edits_name_length = 8;
-- A word in capitals may be the start of a name that is up to this many times as long.
SET max_prefix_growth = 2.5;

-- What a loose match counts, where an exact one counts 1.
SET other_case_similarity = 0.4;
SET misspelt_similarity = 0.3;
SET prefix_similarity = 0.25;
-- What a plain word counts, where a name that is written as code counts 1. It is likelier to mean a type.
SET word_as_type_weight = 0.4;
SET word_as_name_weight = 0.1;
-- The `Pool` of `Pool.take` raises a definition whose type, file or folder it names, and lowers any other.
SET matching_qualifier_weight = 1.5;
SET other_qualifier_weight = 0.7;
-- A member with a matching qualifier is the most specific mention. Any other name counts by its length, up to this.
SET qualified_member_weight = 2;
SET distinctive_name_length = 12.0;

CREATE TEMP TABLE named_symbols AS
WITH
names AS (SELECT * FROM mentions WHERE kind IN ('name', 'word') AND length(key) >= $min_name_length),
same_key AS (
    SELECT m.mention, s.*, CASE WHEN s.name = m.name THEN 1.0 ELSE $other_case_similarity END AS similarity
    FROM names m JOIN tip_symbols s ON s.key = m.key WHERE s.name = m.name OR m.kind = 'name'
),
unknown_names AS (
    SELECT m.mention, m.key, m.name = upper(m.name) AS is_capitals
    FROM (SELECT * FROM names WHERE kind = 'name' AND is_written AND length(key) >= $min_loose_name_length) m
    LEFT ANTI JOIN tip_symbols s ON s.key = m.key ORDER BY m.mention LIMIT $max_loose_names
),
loose_matches AS (
    -- One typo leaves the first or the last letter alone, which is cheaper to test than the distance.
    SELECT u.mention, s.*, $misspelt_similarity AS similarity
    FROM unknown_names u JOIN tip_symbols s ON abs(length(s.key) - length(u.key)) <= 1
    WHERE s.class = 'source' AND (left(s.key, 1) = left(u.key, 1) OR right(s.key, 1) = right(u.key, 1))
        AND levenshtein(s.key, u.key) <= CASE WHEN length(u.key) >= $two_edits_name_length THEN 2 ELSE 1 END
    UNION ALL
    -- A command or an option is often the start of its function's name.
    SELECT u.mention, s.*, $prefix_similarity
    FROM unknown_names u
    JOIN tip_symbols s ON starts_with(s.key, u.key) AND length(s.key) <= $max_prefix_growth * length(u.key)
    WHERE s.class = 'source' AND u.is_capitals
),
matches AS (
    SELECT s.*, m.kind AS mention_kind, m.weight, m.qualifier IS NOT NULL AS is_qualified, m.is_written,
        coalesce(lower(m.qualifier) IN (
            lower(split_part(concat('.', s.qualified_name), '.', -2)),
            lower(split_part(split_part(s.path, '/', -1), '.', 1)),
            split_part(concat('/', s.path), '/', -2)
        ), false) AS fits_qualifier
    FROM (SELECT * FROM same_key UNION ALL SELECT * FROM loose_matches) s JOIN names m ON m.mention = s.mention
),
ranked AS (
    SELECT *,
        rank() OVER (PARTITION BY mention ORDER BY fits_qualifier DESC, class <> 'source', similarity DESC) AS preference
    FROM matches
),
-- The overloads of one function count as one alternative.
counted AS (
    SELECT *, sum(1.0 / overloads) OVER (PARTITION BY mention) AS alternatives
    FROM (
        SELECT *, regexp_like(name, '^[A-Z]') AND kind IN ('class', 'type') AS is_type,
            count(*) OVER (PARTITION BY mention, path, qualified_name) AS overloads
        FROM ranked WHERE preference = 1
    )
)
SELECT path, class, blob_id, number, name, qualified_name, start_line, end_line, similarity, overloads,
    (mention_kind = 'name' OR (is_type AND is_written)) AND (class = 'source' OR is_written) AS is_code,
    mention_kind = 'name' AS is_name,
    weight * similarity / alternatives
        * CASE WHEN mention_kind = 'name' THEN 1 WHEN is_type THEN $word_as_type_weight ELSE $word_as_name_weight END
        * CASE
            WHEN fits_qualifier THEN $matching_qualifier_weight WHEN is_qualified THEN $other_qualifier_weight ELSE 1
        END
        * CASE
            WHEN fits_qualifier AND qualified_name <> name THEN $qualified_member_weight
            ELSE least(1, length(name) / $distinctive_name_length)
        END AS strength
FROM counted WHERE alternatives <= $max_name_alternatives;
