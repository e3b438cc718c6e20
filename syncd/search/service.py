"""Keeps the search index level with the memories and the mirrored files.

It follows their stamps in batches that skip the flush: the cursor commits with the index, so a power cut
only means indexing something again. A memory's status is not indexed; a search reads it as it is then.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from syncd.config import Config
from syncd.db.database import Database
from syncd.log.ledger.service import Ledger
from syncd.log.prepared import is_large
from syncd.log.records import Record, Records
from syncd.memories import store as memories
from syncd.scheduler import Worker
from syncd.search import searchable
from syncd.search import store as index
from syncd.search.passages import passages_of
from syncd.search.ranking import REACH
from syncd.search.semantic import vectors
from syncd.search.words import hidden_words
from syncd.system import slow

_LAST = "search.last"
_BATCH = 250
_BATCH_CHARS = 250_000
# A writer who pauses for longer has probably moved on to something else.
_SITTING_MS = 10 * 60 * 1000


class _Entry(NamedTuple):
    """No `text` means that there is nothing to find any more."""

    document: index.Document
    text: searchable.Searchable | None
    writer: str
    time_ms: int
    passages: Sequence[str] = ()
    """The text's, if it has been cut already."""


class _Last(NamedTuple):
    """The newest passage."""

    passage: int = 0
    writer: str = ""
    time_ms: int = 0

    def then(self, entry: _Entry) -> "_Last":
        """Passages of one sitting get consecutive ids, which is how ranking knows them for neighbours."""
        goes_on = entry.writer == self.writer and abs(entry.time_ms - self.time_ms) <= _SITTING_MS
        return _Last(self.passage + 1 + (0 if goes_on else REACH), entry.writer, entry.time_ms)


class Search(Worker):
    name = "search"

    def __init__(self, db: Database, ledger: Ledger, records: Records, config: Config) -> None:
        self._db, self._ledger, self._records, self._config = db, ledger, records, config
        self.on_vectors_wanted: list[Callable[[], None]] = []
        self._model: str | None = None
        self._ahead = slow.Ahead[_Entry]()

    def step(self) -> bool:
        """Indexes one batch of changes, and returns whether there were any."""
        worked = self._follow("search.memories", self._memories) or self._follow("search.files", self._files)
        if not worked:
            self._ahead.forget()
        model = self._config.current.semantic_model
        if model != self._model or (worked and model):
            self._model = model
            for callback in self.on_vectors_wanted:
                callback()
        return worked

    def purge(self) -> None:
        """Leaves no trace of text that the records no longer hold. Scrub the database afterwards."""
        with self._db.transaction():
            while self.step():
                pass
            index.rebuild(self._db)
            vectors.next_generation(self._db)

    def _memories(self, stamp: int) -> Iterator[tuple[int, _Entry]]:
        for newer, row in memories.changed_since(self._db, stamp, _BATCH):
            yield newer, _memory_entry(row)

    def _files(self, stamp: int) -> Iterator[tuple[int, _Entry | None]]:
        """No entry stands for a long note that is left for the next step."""
        personal = self._ledger.personal
        for record in self._records.changed_since(stamp, _BATCH, ("file",)):
            if is_large(record) and self._ahead.starts(record.row, partial(_cut_entry, record, personal)):
                yield stamp, None
                return
            stamp = record.stamp
            yield stamp, self._ahead.take(record.row) or _note_entry(record, personal)

    def _follow(self, cursor: str, changes: Callable[[int], Iterator[tuple[int, _Entry | None]]]) -> bool:
        """Indexes one batch of what changed after the cursor. False if nothing did."""
        entries, chars, reached = [], 0, 0
        for stamp, entry in changes(self._db.get(cursor, 0)):
            entries.append(entry)
            chars, reached = chars + (len(entry.text.body) if entry and entry.text else 0), stamp
            if chars >= _BATCH_CHARS:
                break
        if entries:
            with self._db.transaction(durable=False):
                self._index(list(filter(None, entries)))
                self._db.put(cursor, reached)
        return bool(entries)

    def _index(self, entries: list[_Entry]) -> None:
        last = _Last(*self._db.get(_LAST, ()))
        new: list[index.NewPassage] = []
        gone: list[int] = []
        for entry in entries:
            if entry.text is None:
                index.drop_document(self._db, entry.document.record)
                continue
            document, old = index.put_document(self._db, entry.document)
            subject = entry.text.subject
            for text in entry.passages or passages_of(entry.text.body):
                if old.pop((subject, text), None) is None:
                    last = last.then(entry)
                    hidden = hidden_words(f"{subject}\n{text}")
                    new.append(index.NewPassage(last.passage, document, subject, text, hidden))
            gone += old.values()
        index.drop_passages(self._db, gone)
        index.add_passages(self._db, new)
        self._db.put(_LAST, last)


def _memory_entry(row: memories.Row) -> _Entry:
    said = row.fields
    repo = None if said.get("scope", "user") == "user" else said.get("repo") or ""
    writer = f"{row.author.hex()} {said.get('agent')} {said.get('session')} {repo}"
    document = index.Document(row.record, row.space, repo)
    return _Entry(document, searchable.of_memory(said), writer, said.get("created") or 0)


def _note_entry(record: Record, personal: bytes) -> _Entry:
    """A root that belongs to one project is named `mirror/repository`. Each file is its own sitting."""
    # Nobody approves files, so one that a teammate signed into a team must not come up as a note.
    is_mirror = record.space == personal and len(record.name) == 3
    root, path = record.name[1:] if is_mirror else ("", "")
    is_note = is_mirror and not (record.erased or record.content.deleted) and record.content.lines
    text = searchable.of_note(path, "\n".join(record.content.lines)) if is_note else None
    document = index.Document(record.id, record.space, root.partition("/")[2] or None, root, path)
    return _Entry(document, text, record.id.hex(), record.updated_ms)


def _cut_entry(record: Record, personal: bytes) -> _Entry:
    entry = _note_entry(record, personal)
    return entry._replace(passages=passages_of(entry.text.body)) if entry.text else entry
