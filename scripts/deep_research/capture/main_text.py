"""Which blocks of a page are its main text."""

import copy
import re

from deep_research.capture.html_blocks import Block
from deep_research.capture.html_tree import Element


def main_blocks(root: Element, blocks: list[Block], title: str) -> set[Block]:
    import trafilatura

    extracted = re.sub(r"\W+", "", trafilatura.extract(copy.deepcopy(root), include_comments=False) or "")
    return {block for block in blocks if len(block.text) > 20 and re.sub(r"\W+", "", block.text)[:60] in extracted}
