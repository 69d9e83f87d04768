-- Finds the marks that ask for a backport, such as the label `backport 2.1` or the trailer `Cc: stable`, and those
-- that decline one.
--
-- needs: signals, policies, branch_names, fix_versions, open_backports
-- needs: $label_pattern, $marker_pattern, $no_backport_pattern
-- gives: marked_branches (one row for each change and branch that it is asked for; `by_name` if that very branch is named)
-- gives: declined_branches (one row for each change and branch that a mark declines, with that mark)

-- `version` is null for a mark that names none, and `branch` is the one that the mark means, if there is one.
CREATE TEMP TABLE marks AS
WITH
texts AS (
    SELECT merge_sha, unnest(labels) AS mark, true AS is_label, is_from_upstream FROM signals
    UNION ALL
    SELECT merge_sha, unnest(string_to_array(concat_ws(chr(10), marked_text, declining_text), chr(10))), false, is_from_upstream
    FROM signals WHERE coalesce(marked_text, declining_text) IS NOT NULL
),
matching AS (
    SELECT DISTINCT merge_sha, trim(mark) AS mark, is_label, is_from_upstream,
        regexp_like(mark, $no_backport_pattern) AS declines
    FROM texts
    WHERE regexp_like(mark, $no_backport_pattern)
        OR (is_label AND regexp_like(mark, $label_pattern)) OR (NOT is_label AND regexp_like(mark, $marker_pattern))
),
words AS (
    SELECT *,
        -- The mark is a key and a list of versions, so even a bare `13` is one. In prose it may count weeks.
        is_label OR regexp_like(mark, '(?i)^[a-z -]*(back|pick|land)[a-z -]*:? *([\w@/-]*[0-9][\w./-]*[, +]*)+$') AS is_list,
        unnest(string_to_array(regexp_replace(request, '[^\w@/.-]+', ' ', 'g'), ' ')) AS word
    FROM (
        -- In prose, the request ends with its sentence or its reason. Any other version there may be another product's,
        -- and so may one in a remark after `yes`, or in a comment that starts with a word.
        SELECT *, regexp_replace(
            regexp_replace(mark, '(?i)^.*?\bbe backported\b(.*?)([.;] .*|\b(because|since|as it)\b.*)?$', '\1'),
            '(?i)(: *(yes|all)\b|# *[a-z]{2,} +[a-z]).*', ''
        ) AS request
        FROM matching
    )
),
-- The versions in the reason that a decline gives are not those that it declines.
versions AS (
    SELECT
        merge_sha, mark, rtrim(word, '.') AS word,
        translate(regexp_match(word, '[0-9]+(?:[._-][0-9]+)+|[0-9]+$|[0-9]+[._][xsS]')[1], '_-xsS', '..') AS numbers
    FROM words WHERE regexp_like(word, '[0-9]') AND (is_list OR (NOT declines AND regexp_like(word, '[0-9]\.[0-9x]')))
),
resolved AS (
    SELECT
        v.merge_sha, v.mark, rtrim(v.numbers, '.') AS version, coalesce(p.package, '') AS package,
        coalesce(branch_for(v.word, n.names), CASE WHEN p.package IS NULL THEN branch_for(v.numbers, n.names) END) AS branch
    FROM branch_names n CROSS JOIN versions v
    LEFT JOIN (SELECT DISTINCT package FROM policies) p ON p.package = package_name(v.word)
    WHERE v.numbers IS NOT NULL
)
-- An upstream's marks are about its own branches. For a fork, a request names no version, and a decline does not count.
SELECT m.merge_sha, m.mark, m.declines, r.version, r.package, coalesce(r.branch, b.branch) AS branch
FROM matching m
LEFT JOIN resolved r ON r.merge_sha = m.merge_sha AND r.mark = m.mark AND NOT m.is_from_upstream
LEFT JOIN policies b ON m.is_label AND b.version IS NULL AND b.is_release AND ends_with(m.mark, b.branch)
WHERE NOT (m.declines AND m.is_from_upstream);

CREATE TEMP TABLE marked_branches AS
WITH
-- A mark asks for the branch of its version and all newer ones, or for every branch if it names none.
requests AS (
    SELECT
        m.merge_sha, b.branch,
        coalesce(b.branch = m.branch, starts_with(b.version, m.version || '.'), false) AS by_name
    FROM policies named RIGHT JOIN marks m ON m.branch = named.branch CROSS JOIN policies b
    WHERE NOT m.declines AND CASE
        WHEN m.version IS NULL THEN coalesce(b.branch = m.branch, true)
        WHEN b.package <> coalesce(named.package, m.package) THEN false
        WHEN b.version IS NULL OR b.age <= named.age THEN true
        -- `7.14` has no branch of its own, so it means `7.x`, and also asks for `7.15`.
        ELSE version_key(m.version) <= version_key(b.version)
            AND (named.branch IS NULL OR (b.parent = named.branch AND m.version <> named.version))
    END
    UNION ALL
    SELECT merge_sha, branch, true FROM fix_versions
    UNION ALL
    SELECT merge_sha, branch, true FROM open_backports WHERE number IS NOT NULL
)
SELECT merge_sha, branch, bool_or(by_name) AS by_name FROM requests GROUP BY merge_sha, branch;

-- A request that names a branch outweighs a decline that names none.
CREATE TEMP TABLE declined_branches AS
SELECT m.merge_sha, b.branch, min(m.mark) AS mark
FROM marks m
JOIN policies b ON CASE
    WHEN m.version IS NULL THEN coalesce(b.branch = m.branch, true)
    WHEN m.branch IS NULL THEN b.package = m.package AND starts_with(b.version, m.version || '.')
    -- Declining `7.14` does not decline `7.x`.
    ELSE b.branch = m.branch AND (b.version LIKE '%.%' OR m.version NOT LIKE '%.%')
END
LEFT JOIN marked_branches r ON r.merge_sha = m.merge_sha AND r.branch = b.branch AND r.by_name
WHERE m.declines AND (r.branch IS NULL OR m.branch IS NOT NULL)
GROUP BY m.merge_sha, b.branch;
