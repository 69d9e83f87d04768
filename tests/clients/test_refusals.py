"""Stages run at the same time, so a mistake that two refusals catch would get either message by chance."""

import re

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
def test_an_unknown_branch_or_version_has_one_refusal(lake, question):
    stages = lake.run("explain", *question.split(), "--analyze")
    refusals = re.findall(r"^(refuse_\w+) +[1-9]", stages, re.MULTILINE)
    assert len(refusals) == 1, refusals
    assert '"7.7"' in lake.attempt(*question.split()).stderr
