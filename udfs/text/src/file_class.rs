//! Tells source from the files around it, by path alone.

/// What a file is for. The order is that in which classes decide a backport verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FileClass {
    /// Code that ships.
    Source,
    /// Build scripts, CI, dependency lists and version files.
    Build,
    /// Settings and data.
    Config,
    /// Copies of other projects.
    Vendored,
    /// Output of a generator, and lock files.
    Generated,
    /// Tests, their fixtures and benchmarks.
    Test,
    /// Manuals, examples and changelogs.
    Docs,
}

const VENDORED_FOLDERS: &[&str] = &[
    "vendor",
    "_vendor",
    "vendored",
    "third_party",
    "third-party",
    "thirdparty",
    "3rdparty",
    "node_modules",
    "godeps",
];
const TEST_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "__tests__",
    "testdata",
    "testsuite",
    "test-suite",
    "testutil",
    "testutils",
    "e2e",
    "fixtures",
    "reg-tests",
    "benches",
    "benchmarks",
    "fuzz",
    "unittests",
];
/// Deeper in a tree these names are as often a package that ships.
const TOP_TEST_FOLDERS: &[&str] = &["testing", "integration", "spec", "t", "bench"];
const TOP_DOCS_FOLDERS: &[&str] = &[
    "changelog",
    "changelog.d",
    "changelogs",
    "changes",
    ".changeset",
    "news",
    "news.d",
    "releases",
    "releasenotes",
    "release-notes",
    "man",
    "website",
    "samples",
    "example",
];
const DOCS_FOLDERS: &[&str] = &["doc", "docs", "documentation", "examples", "newsfragments", "news.d"];
const TOP_BUILD_FOLDERS: &[&str] =
    &["ci", "script", "scripts", "hack", "cmake", "m4", "packaging", "debian", "requirements"];
const BUILD_NAMES: &[&str] = &[
    "makefile",
    "gnumakefile",
    "dockerfile",
    "containerfile",
    "vagrantfile",
    "jenkinsfile",
    "rakefile",
    "gemfile",
    "justfile",
    "configure",
    "version",
    "_version",
    "__version__",
    "requirements",
];
const BUILD_FILES: &[&str] = &[
    "cmakelists.txt",
    "go.mod",
    "cargo.toml",
    "package.json",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "tox.ini",
    "noxfile.py",
    "pom.xml",
    "meson.build",
    "build",
    "build.bazel",
    "manifest.in",
];
const BUILD_EXTENSIONS: &[&str] =
    &["mk", "mak", "am", "ac", "m4", "cmake", "gradle", "bzl", "gemspec", "sln", "vcxproj", "csproj", "spec"];
const DOCS_NAMES: &[&str] = &[
    "readme",
    "changelog",
    "changes",
    "news",
    "history",
    "authors",
    "contributors",
    "license",
    "licence",
    "copying",
    "notice",
    "thanks",
    "maintainers",
    "todo",
    "release-notes",
    "00-releasenotes",
    "codeowners",
];
const DOCS_EXTENSIONS: &[&str] = &[
    "md", "mdx", "rst", "txt", "adoc", "pod", "rdoc", "1", "3", "5", "7", "8", "png", "jpg", "gif", "svg",
    "pdf",
];
const CONFIG_EXTENSIONS: &[&str] = &[
    "json",
    "yaml",
    "yml",
    "toml",
    "ini",
    "cfg",
    "conf",
    "xml",
    "properties",
    "csv",
    "service",
    "po",
    "pot",
    "env",
    "txtpb",
    "textproto",
    "pbtxt",
];
const GENERATED_ENDINGS: &[&str] = &[
    ".pb.go",
    ".pb.txt",
    ".pb.cc",
    ".pb.h",
    "_pb2.py",
    ".min.js",
    ".min.css",
    ".map",
    ".lock",
    "-lock.json",
    "-lock.yaml",
    "go.sum",
    "_generated.go",
    ".gen.go",
    ".generated.ts",
    ".designer.cs",
];

impl FileClass {
    /// Classifies a path that is relative to the root of the repository.
    pub fn of(path: &str) -> Self {
        let lower = path.to_lowercase();
        let (folder, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let top = folder.split('/').next().unwrap_or_default();
        let under = |names: &[&str]| folder.split('/').any(|part| names.contains(&part));

        if under(VENDORED_FOLDERS) || top == "deps" {
            Self::Vendored
        } else if GENERATED_ENDINGS.iter().any(|ending| name.ends_with(ending))
            || name.starts_with("zz_generated")
        {
            Self::Generated
        } else if under(TEST_FOLDERS) || TOP_TEST_FOLDERS.contains(&top) || is_test_name(stem) {
            Self::Test
        } else if under(DOCS_FOLDERS) || TOP_DOCS_FOLDERS.contains(&top) {
            Self::Docs
        } else if lower.starts_with('.')
            || TOP_BUILD_FOLDERS.contains(&top)
            || BUILD_FILES.contains(&name)
            || BUILD_EXTENSIONS.contains(&extension)
            || is_build_name(folder, stem, extension)
        {
            Self::Build
        } else if DOCS_EXTENSIONS.contains(&extension) || DOCS_NAMES.contains(&name) || is_licence_name(name)
        {
            Self::Docs
        } else if CONFIG_EXTENSIONS.contains(&extension) || name.starts_with('.') {
            Self::Config
        } else {
            Self::Source
        }
    }

    /// The name that the tables use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Build => "build",
            Self::Config => "config",
            Self::Vendored => "vendored",
            Self::Generated => "generated",
            Self::Test => "test",
            Self::Docs => "docs",
        }
    }
}

/// As in `LICENSE-MIT` or `NOTICE-binary`.
fn is_licence_name(name: &str) -> bool {
    !name.contains('.') && ["license-", "licence-", "notice-"].iter().any(|start| name.starts_with(start))
}

fn is_test_name(stem: &str) -> bool {
    stem.starts_with("test_")
        || stem == "conftest"
        || ["_test", "_tests", "_unittest", ".test", ".spec", "_fuzzer"].iter().any(|end| stem.ends_with(end))
}

fn is_build_name(folder: &str, stem: &str, extension: &str) -> bool {
    match stem {
        // Deep in a tree these hold logic, such as a `version` command.
        "version" | "configure" | "requirements" if !matches!(extension, "" | "txt" | "in" | "h") => {
            stem == "version" && !folder.contains('/') && extension != "c"
        }
        _ => BUILD_NAMES.contains(&stem),
    }
}
