-- A caller sees the people of the commits and pull requests that are granted, by the names that they have there.
--
-- needs: granted
-- gives: result (each row of `people` that the caller may read)

SELECT t.* REPLACE (
    coalesce(a.name, l.login) AS name, CASE WHEN t.login_basis = 'address' THEN t.login ELSE l.login END AS login,
    CASE WHEN t.login_basis = 'address' OR l.login IS NOT NULL THEN t.login_basis END AS login_basis
)
FROM shared t
LEFT JOIN (
    SELECT lower(email) AS email, first_value(name ORDER BY is_author DESC, ordinal DESC, name) AS name FROM (
        SELECT author AS name, author_email AS email, ordinal, true AS is_author FROM commits
        UNION ALL
        SELECT unnest(co_authors), unnest(co_author_emails), ordinal, false AS is_author FROM commits
    )
    GROUP BY 1
) a ON a.email = t.email
LEFT JOIN (
    SELECT DISTINCT unnest(array_append(coalesce(m.reviewers, [m.author_login]), m.author_login)) AS login
    FROM granted b JOIN pr_metrics m ON m.base_branch = b.branch
) l ON l.login = t.login
WHERE a.email IS NOT NULL OR (t.email IS NULL AND l.login IS NOT NULL)
