"""One mistake may give rows to several refusals. The one that names it must come first in the script."""

import pytest


@pytest.mark.parametrize(
    "question",
    [
        "backport-gaps --check --branch 7.7",
        "backport-gap --pr 11 --branch 7.7",
        "backport-plan --branch 7.7",
        "release-notes --tag 7.7",
        "history --symbol absent --branch 7.7",
        "symbol-history --symbol absent --branch 7.7",
        "context-pack --task static --branch 7.7",
        "blame-range --path absent.py --lines 1 --head 7.7",
        "bisect-candidates --text crash --good-version 7.7",
        "bisect-candidates --text crash --bad-version 7.7",
    ],
)
def test_an_unknown_branch_or_version_is_named_in_the_error(lake, question):
    assert '"7.7"' in lake.attempt(*question.split()).stderr
