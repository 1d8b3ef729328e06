"""Make the database itself refuse to change or remove an entry of the audit log."""

from alembic import op

revision = "0002"
down_revision = "0001"

REFUSAL = "'The audit log is append-only'"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute(
            "CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
            f"RAISE integrity_constraint_violation USING MESSAGE = {REFUSAL}; END $$"
        )
        op.execute(
            "CREATE TRIGGER audit_log_is_append_only BEFORE UPDATE OR DELETE OR TRUNCATE "
            "ON audit_log EXECUTE FUNCTION refuse_audit_change()"
        )
        return
    for verb in ("update", "delete"):
        op.execute(
            f"CREATE TRIGGER audit_log_refuses_{verb} BEFORE {verb} ON audit_log "
            f"BEGIN SELECT RAISE(ABORT, {REFUSAL}); END"
        )
