"""What the tests build, and the clients that they ask with."""

import pytest

pytest.register_assert_rewrite("support.lake", "support.repository", "support.server")
