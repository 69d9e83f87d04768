from concurrent.futures import ThreadPoolExecutor

import pytest

from support.examples import EXAMPLES, ORIGINAL_CALLS
from support.surfaces import every_surface

pytestmark = pytest.mark.usefixtures("engine")


def test_every_op_gives_the_same_items_on_every_surface(lake, server):
    ops = server.ops()
    assert sorted(ops) == sorted(EXAMPLES), "support/examples.py must have arguments for each op, and no others"

    # Two at a time, since one op leaves a second core mostly idle.
    with every_surface(lake, server) as surfaces, ThreadPoolExecutor(2) as pool:
        answers = pool.map(lambda surface: {op: surface.op(op, EXAMPLES[op]) for op in ops}, surfaces.values())
        replies = dict(zip(surfaces, answers, strict=True))

    for op in ops:
        expected = replies["command line"][op]
        assert expected.items, f"the example of {op} gives no rows: {expected.text}"
        for surface, by_op in replies.items():
            reply = by_op[op]
            assert reply.items is not None, f"{op} was refused on {surface}: {reply.text}"
            assert reply.items == expected.items, f"{op} on {surface}"
            assert list(reply.items[0]) == list(expected.items[0]), f"the order of {op}'s columns on {surface}"


def test_the_original_names_give_the_same_items_on_every_surface(lake, server):
    with every_surface(lake, server) as surfaces, ThreadPoolExecutor(2) as pool:
        # The flags have only prlake's own names.
        command_line = surfaces.pop("command line")
        for op, original, own in ORIGINAL_CALLS:
            expected = command_line.op(op, own)
            assert expected.items, f"{op} with {own} gives no rows: {expected.text}"
            replies = [pool.submit(surface.op, op, original) for surface in surfaces.values()]
            for surface, reply in zip(surfaces, replies, strict=True):
                assert reply.result().items == expected.items, f"{op} with {original} on {surface}: {reply.result()}"
