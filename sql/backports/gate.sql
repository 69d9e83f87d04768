-- Decides `--check`: it fails if a wanted fix is still open on a branch. Without `--check` the stages have no rows.
--
-- needs: report, policies, reported_branches, skipped_trunk, $check, $fail_on, $branch, $is_one_of_all, $other_trunks
-- gives: refuse_empty_gate (one row if there is no branch to check)
-- gives: verdict (one row: `pass` or `fail`)
-- gives: notes_check (one note that says so)

CREATE TEMP TABLE refuse_empty_gate WITH (role = 'refusal') AS
SELECT
    'there is no release branch to check; name them with `prlake ingest --branch GLOB`, or set a policy other than eol'
        AS message,
    'bad_request' AS code
FROM (
    SELECT count(*) AS branches FROM reported_branches
    WHERE (is_release AND NOT is_development) OR parent_basis = 'upstream' OR cardinality($branch) > 0
)
WHERE $check AND branches = 0 AND NOT $is_one_of_all;

CREATE TEMP TABLE refuse_guessed_trunk WITH (role = 'refusal') AS
SELECT
    concat(
        'the clone does not say whether the trunk is ', branch, ' or ', $other_trunks,
        '; name it with `prlake ingest --trunk BRANCH`, or with `trunk` in prlake.toml') AS message,
    'bad_request' AS code
FROM policies WHERE is_trunk AND $check AND $other_trunks IS NOT NULL;

-- A caller who cannot read the trunk sees no fixes. That fails too, since it does not mean that none is missing.
CREATE TEMP TABLE verdict WITH (role = 'verdict') AS
SELECT CASE WHEN failing + unread > 0 THEN 'fail' ELSE 'pass' END AS verdict, failing
FROM (SELECT count(*) AS failing FROM report WHERE tier = 'wanted' AND dismissed IS NULL AND array_has($fail_on, verdict))
CROSS JOIN (SELECT count(*) AS unread FROM skipped_trunk)
WHERE $check;

CREATE TEMP TABLE notes_check WITH (role = 'notes') AS
SELECT concat(
    'The check ', CASE WHEN verdict = 'fail' THEN 'fails' ELSE 'passes' END,
    '. Open rows of wanted fixes: ', failing, '.') AS note
FROM verdict WHERE $check;
