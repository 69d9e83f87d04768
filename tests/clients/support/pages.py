"""Reads examples out of the manual, so that the tests run what people read."""

from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[3]


def code_blocks(page, language, section=None):
    """The blocks in this language: all, or those under the heading `## section`."""
    text = (ROOT / "docs" / page).read_text()
    if section:
        text = text.split(f"\n## {section}\n")[1].split("\n## ")[0]
    blocks = [token.content for token in MarkdownIt().parse(text) if token.type == "fence" and token.info == language]
    assert blocks, f"{page} has no {language} under {section}"
    return blocks
