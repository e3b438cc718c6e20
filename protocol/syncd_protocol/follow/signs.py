"""Tells from the operations alone whether a merge needs a closer look. Most merges show neither sign."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ..merge.model import Insert, Node, Ref, Replace, Start, Version
from ..merge.shared import says_something
from ..merge.view import body_lines


def moves_a_line(saves: Sequence[Node], bases: Iterable[Version]) -> bool:
    """Whether a save wrote a line that an earlier version had, even if a later save put it back."""
    old = {line for base in bases for line in body_lines(base)}
    return any(text in old for save in saves for text in _written(save))


def overlap(saves: Sequence[Node]) -> bool:
    """Whether two saves wrote the same text, or one replaced a line that another named."""
    if any(count > 1 for count in Counter(text for save in saves for text in {*_written(save)}).values()):
        return True
    namers: defaultdict[Ref | Start, set[bytes]] = defaultdict(set)
    replaced: list[Ref] = []
    for save in saves:
        for operation in save.change.operations if save.change else ():
            if isinstance(operation, Insert):
                namers[operation.after].add(save.id)
            elif isinstance(operation, Replace):
                replaced += operation.targets
                for ref in operation.targets:
                    namers[ref].add(save.id)
    return any(len(namers[ref]) > 1 for ref in replaced)


def _written(save: Node) -> Iterator[str]:
    for operation in save.change.operations if save.change else ():
        if isinstance(operation, Insert):
            yield from filter(says_something, operation.texts)
        elif isinstance(operation, Replace) and operation.text and says_something(operation.text):
            yield operation.text
