"""Ways in which a watched file goes bad."""

import json
import os
import sqlite3
from contextlib import closing, suppress

ODD_VALUES = (None, True, -1, 1e308, 2**70, "", "text", "\ud800\x00", [], [None], {}, {"a": []})


def fifo(path, dice):
    path.unlink()
    os.mkfifo(path)


def symlink_loop(path, dice):
    path.unlink()
    path.symlink_to(path.name)


def no_permission(path, dice):
    path.chmod(0)


def folder(path, dice):
    path.unlink()
    path.mkdir()


def noise(path, dice):
    path.write_bytes(dice.randbytes(4096))


def truncated(path, dice):
    os.truncate(path, dice.randrange(path.stat().st_size or 1))


def bad_encoding(path, dice):
    raw = path.read_bytes()
    at = dice.randrange(len(raw) or 1)
    path.write_bytes(raw[:at] + b"\xff\xfe\xc3" + raw[at + 3 :])


def deep_nesting(path, dice):
    path.write_text('{"a":' * 50_000 + "1" + "}" * 50_000)


def odd_json(path, dice):
    text = path.read_text(errors="replace")
    documents = text.splitlines() if path.suffix == ".jsonl" else [text]
    path.write_text("\n".join(_with_odd_fields(document, dice) for document in documents))


def missing_column(path, dice):
    with closing(sqlite3.connect(path)) as db, db:
        for table, columns in _tables(db):
            with suppress(sqlite3.Error):
                db.execute(f'ALTER TABLE "{table}" RENAME "{dice.choice(columns)}" TO other')


def odd_rows(path, dice):
    """One row of each table gets values of the wrong kind."""
    with closing(sqlite3.connect(path)) as db, db:
        for table, columns in _tables(db):
            with suppress(sqlite3.Error, IndexError):
                row = dice.choice(db.execute(f'SELECT rowid, * FROM "{table}"').fetchall())
                for column, old in zip(columns, row[1:], strict=True):
                    new = dice.choice((old, old, old, None, "text", -1, 1e308, b"\xff"))
                    if isinstance(old, str) and old.startswith("{") and new is old:
                        new = _with_odd_fields(old, dice)
                    with suppress(sqlite3.Error):
                        update = f'UPDATE "{table}" SET "{column}" = ? WHERE rowid = ?'
                        db.execute(update, (new, row[0]))


def _tables(db):
    names = db.execute("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE TABLE%'").fetchall()
    return [(n, [c[1] for c in db.execute(f'PRAGMA table_info("{n}")')]) for (n,) in names]


def _with_odd_fields(text, dice):
    try:
        document = json.loads(text)
    except ValueError:
        return text
    places = list(_places(document))
    for holder, key in dice.sample(places, min(len(places), 3)):
        if isinstance(holder, dict) and dice.random() < 0.3:
            del holder[key]
        else:
            holder[key] = dice.choice(ODD_VALUES)
    return json.dumps(document)


def _places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from _places(value[key])


UNREADABLE = (fifo, symlink_loop, no_permission, folder)


def ways_to_damage(path):
    if path.read_bytes().startswith(b"SQLite format"):
        return (*UNREADABLE, noise, truncated, missing_column, odd_rows, odd_rows)
    if path.suffix in (".json", ".jsonl", ".yaml"):
        return (*UNREADABLE, noise, truncated, bad_encoding, deep_nesting, odd_json, odd_json)
    return (*UNREADABLE, noise, truncated, bad_encoding)
