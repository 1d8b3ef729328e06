"""Errors from the real database, on demand."""

from contextlib import contextmanager

from sqlalchemy import text


@contextmanager
def failing_inserts(home, table, *, where="TRUE", error="check_violation"):
    """`error` is one of PostgreSQL's conditions. On SQLite it is always a failed constraint."""
    trigger = f"CREATE TRIGGER failing BEFORE INSERT ON {table} FOR EACH ROW WHEN ({where})"
    if home.settings.database_url:
        body = f"$$ BEGIN RAISE {error}; END $$"
        function = f"CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS {body}"
        start, end = f"{function}; {trigger} EXECUTE FUNCTION fail()", "DROP FUNCTION fail CASCADE"
    else:
        start, end = f"{trigger} BEGIN SELECT RAISE(ABORT, 'failing'); END", "DROP TRIGGER failing"
    with home.database.write() as session:
        session.execute(text(start))
    yield
    with home.database.write() as session:
        session.execute(text(end))
