-- The path of a test that `file_class` may take for source, such as `src/tests.c` or `lib/pool_spec.rb`.

SET test_name_pattern = '(^|/)(tests?|test-[^/]*|tests_[^/]*|[^/]*([-_.](tests?|spec)|[a-z0-9](Tests?|IT)))\.(c|cc|cpp|cxx|h|java|[cm]?[jt]sx?|py|rb|rs)$';
