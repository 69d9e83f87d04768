-- The files of `past_changes`, and the kinds of those and of `changed_files`.
--
-- A kind is an extension or a compound suffix: `a/b_grpc.pb.go` is a `*.go` and a `*.pb.go`, and `b_pb2.py` is a
-- `*.py` and a `*_pb2.py`. Vendored files and changelogs have no kind.
--
-- needs: changed_files, past_changes, $changelog_pattern
-- gives: past_files (one row for each past change and file)
-- gives: past_kinds (one row for each past change, kind and class)
-- gives: changed_kinds (one row for each kind and class among the changed files)

-- What follows an underscore is often only the end of one name. It is a kind if this many files have it.
SET min_kind_files = 4;

CREATE TEMP TABLE past_files AS
SELECT DISTINCT p.merge_sha, f.path, f.class, regexp_like(f.path, $changelog_pattern) AS is_changelog
FROM past_changes p JOIN file_changes f ON f.year = p.year AND f.merge_sha = p.merge_sha;

CREATE TEMP TABLE file_kinds AS
WITH
paths AS (SELECT path, class FROM past_files UNION SELECT path, class FROM changed_files),
suffixes AS (
    SELECT path, class, unnest([
        regexp_match(path, '[^/](\.[^./]+)$')[1], regexp_match(path, '[^/]([._][^._/]+\.[^./]+)$')[1]
    ]) AS suffix
    FROM paths WHERE class <> 'vendored' AND NOT regexp_like(path, $changelog_pattern)
)
SELECT path, class, concat('*', suffix) AS kind FROM suffixes WHERE suffix IS NOT NULL
QUALIFY starts_with(suffix, '.') OR class = 'generated' OR count(*) OVER (PARTITION BY suffix) >= $min_kind_files;

CREATE TEMP TABLE past_kinds AS
SELECT DISTINCT f.merge_sha, k.kind, k.class FROM file_kinds k JOIN past_files f ON f.path = k.path;

CREATE TEMP TABLE changed_kinds AS SELECT DISTINCT k.kind, k.class FROM changed_files f JOIN file_kinds k ON k.path = f.path;
