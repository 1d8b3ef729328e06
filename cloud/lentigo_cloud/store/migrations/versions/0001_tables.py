"""Create the tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

WHOLE = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)
SORTABLE = sa.String().with_variant(sa.String(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "audit_log",
        sa.Column("id", WHOLE, nullable=False),
        sa.Column("clinic_id", WHOLE, nullable=False),
        sa.Column("at", MOMENT, nullable=False),
        sa.Column("user_id", WHOLE, nullable=True),
        sa.Column("token_id", WHOLE, nullable=True),
        sa.Column("action", sa.String(32), nullable=False),
        sa.Column("patient_id", WHOLE, nullable=True),
        sa.Column("capture_uid", sa.Uuid(), nullable=True),
        sa.Column("subject", sa.String(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("audit_log_key")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        op.f("audit_log_by_clinic_id_id"), "audit_log", ["clinic_id", "id"], unique=False
    )
    op.create_index(
        op.f("audit_log_by_patient_id_id"), "audit_log", ["patient_id", "id"], unique=False
    )
    op.create_table(
        "clinics",
        sa.Column("id", WHOLE, nullable=False),
        sa.Column("uid", sa.Uuid(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("last_change", WHOLE, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("clinics_key")),
        sa.UniqueConstraint("name", name=op.f("clinics_one_per_name")),
        sa.UniqueConstraint("uid", name=op.f("clinics_one_per_uid")),
    )
    op.create_table(
        "deployment",
        sa.Column("id", WHOLE, nullable=False),
        sa.Column("epoch", WHOLE, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("deployment_key")),
    )
    op.create_table(
        "models",
        sa.Column("version", sa.String(), nullable=False),
        sa.Column("extractor", sa.String(), nullable=False),
        sa.Column("added_at", MOMENT, nullable=False),
        sa.Column("release", sa.LargeBinary(), nullable=False),
        sa.Column("tried_at", MOMENT, nullable=True),
        sa.Column("released_at", MOMENT, nullable=True),
        sa.PrimaryKeyConstraint("version", name=op.f("models_key")),
    )
    op.create_table(
        "throttles",
        sa.Column("source_hash", sa.LargeBinary(), nullable=False),
        sa.Column("attempts", WHOLE, nullable=False),
        sa.Column("until", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("source_hash", name=op.f("throttles_key")),
    )
    op.create_table(
        "devices",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("clinic_id", WHOLE, nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("added_at", MOMENT, nullable=False),
        sa.Column("revoked_at", MOMENT, nullable=True),
        sa.Column("code_hash", sa.LargeBinary(), nullable=True),
        sa.Column("code_expires_at", MOMENT, nullable=True),
        sa.Column("public_key", sa.LargeBinary(), nullable=True),
        sa.Column("certificate_expires_at", MOMENT, nullable=True),
        sa.Column("online", sa.Boolean(), nullable=False),
        sa.Column("heard_at", MOMENT, nullable=True),
        sa.Column("health", sa.JSON(), nullable=True),
        sa.Column("wanted_model", sa.String(), nullable=True),
        sa.Column("drift", sa.String(), nullable=True),
        sa.Column("baseline_after", WHOLE, nullable=False),
        sa.Column("drift_judged_upto", WHOLE, nullable=False),
        sa.ForeignKeyConstraint(["clinic_id"], ["clinics.id"], name=op.f("devices_clinic_id_link")),
        sa.ForeignKeyConstraint(
            ["wanted_model"], ["models.version"], name=op.f("devices_wanted_model_link")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("devices_key")),
        sa.UniqueConstraint("clinic_id", "name", name=op.f("devices_one_per_clinic_id_name")),
        sa.UniqueConstraint("code_hash", name=op.f("devices_one_per_code_hash")),
    )
    op.create_table(
        "erasures",
        sa.Column("clinic_id", WHOLE, nullable=False),
        sa.Column("patient_hash", sa.LargeBinary(), nullable=False),
        sa.Column("at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(
            ["clinic_id"], ["clinics.id"], name=op.f("erasures_clinic_id_link")
        ),
        sa.PrimaryKeyConstraint("clinic_id", "patient_hash", name=op.f("erasures_key")),
    )
    op.create_table(
        "patients",
        sa.Column("id", WHOLE, nullable=False),
        sa.Column("clinic_id", WHOLE, nullable=False),
        sa.Column("identifier", sa.String(), nullable=False),
        sa.Column("key", SORTABLE, nullable=False),
        sa.ForeignKeyConstraint(
            ["clinic_id"], ["clinics.id"], name=op.f("patients_clinic_id_link")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("patients_key")),
        sa.UniqueConstraint("clinic_id", "key", name=op.f("patients_one_per_clinic_id_key")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tokens",
        sa.Column("id", WHOLE, nullable=False),
        sa.Column("clinic_id", WHOLE, nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("secret_hash", sa.LargeBinary(), nullable=False),
        sa.Column("scopes", sa.JSON(), nullable=False),
        sa.Column("added_at", MOMENT, nullable=False),
        sa.Column("revoked_at", MOMENT, nullable=True),
        sa.ForeignKeyConstraint(["clinic_id"], ["clinics.id"], name=op.f("tokens_clinic_id_link")),
        sa.PrimaryKeyConstraint("id", name=op.f("tokens_key")),
        sa.UniqueConstraint("secret_hash", name=op.f("tokens_one_per_secret_hash")),
    )
    op.create_table(
        "users",
        sa.Column("id", WHOLE, nullable=False),
        sa.Column("clinic_id", WHOLE, nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("login", sa.String(), nullable=False),
        sa.Column("role", sa.String(32), nullable=False),
        sa.Column("password_hash", sa.String(), nullable=True),
        sa.Column("must_change_password", sa.Boolean(), nullable=False),
        sa.Column("added_at", MOMENT, nullable=False),
        sa.Column("disabled_at", MOMENT, nullable=True),
        sa.ForeignKeyConstraint(["clinic_id"], ["clinics.id"], name=op.f("users_clinic_id_link")),
        sa.PrimaryKeyConstraint("id", name=op.f("users_key")),
        sa.UniqueConstraint("login", name=op.f("users_one_per_login")),
    )
    op.create_table(
        "webhooks",
        sa.Column("id", WHOLE, nullable=False),
        sa.Column("clinic_id", WHOLE, nullable=False),
        sa.Column("url", sa.String(), nullable=False),
        sa.Column("salt", sa.LargeBinary(), nullable=False),
        sa.Column("cursor", WHOLE, nullable=False),
        sa.Column("added_at", MOMENT, nullable=False),
        sa.Column("failure", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["clinic_id"], ["clinics.id"], name=op.f("webhooks_clinic_id_link")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("webhooks_key")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "changes",
        sa.Column("clinic_id", WHOLE, nullable=False),
        sa.Column("number", WHOLE, nullable=False),
        sa.Column("kind", sa.String(32), nullable=False),
        sa.Column("capture_uid", sa.Uuid(), nullable=False),
        sa.Column("device_id", sa.String(), nullable=False),
        sa.Column("at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(["clinic_id"], ["clinics.id"], name=op.f("changes_clinic_id_link")),
        sa.ForeignKeyConstraint(["device_id"], ["devices.id"], name=op.f("changes_device_id_link")),
        sa.PrimaryKeyConstraint("clinic_id", "number", name=op.f("changes_key")),
    )
    op.create_index(
        op.f("changes_by_device_id_number"), "changes", ["device_id", "number"], unique=False
    )
    op.create_index(
        "changes_erased",
        "changes",
        ["capture_uid"],
        unique=False,
        sqlite_where=sa.text("kind = 'erasure'"),
        postgresql_where=sa.text("kind = 'erasure'"),
    )
    op.create_table(
        "device_withdrawals",
        sa.Column("device_id", sa.String(), nullable=False),
        sa.Column("capture_uid", sa.Uuid(), nullable=False),
        sa.ForeignKeyConstraint(
            ["device_id"], ["devices.id"], name=op.f("device_withdrawals_device_id_link")
        ),
        sa.PrimaryKeyConstraint("device_id", "capture_uid", name=op.f("device_withdrawals_key")),
    )
    op.create_table(
        "lesions",
        sa.Column("id", WHOLE, nullable=False),
        sa.Column("uid", sa.Uuid(), nullable=False),
        sa.Column("patient_id", WHOLE, nullable=False),
        sa.Column("site", sa.String(32), nullable=False),
        sa.Column("side", sa.String(32), nullable=True),
        sa.ForeignKeyConstraint(
            ["patient_id"],
            ["patients.id"],
            name=op.f("lesions_patient_id_link"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("lesions_key")),
        sa.UniqueConstraint("patient_id", "uid", name=op.f("lesions_one_per_patient_id_uid")),
    )
    op.create_table(
        "rejected_messages",
        sa.Column("id", WHOLE, nullable=False),
        sa.Column("clinic_id", WHOLE, nullable=False),
        sa.Column("device_id", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("payload", sa.LargeBinary(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(
            ["clinic_id"], ["clinics.id"], name=op.f("rejected_messages_clinic_id_link")
        ),
        sa.ForeignKeyConstraint(
            ["device_id"], ["devices.id"], name=op.f("rejected_messages_device_id_link")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("rejected_messages_key")),
        sa.UniqueConstraint(
            "device_id", "digest", name=op.f("rejected_messages_one_per_device_id_digest")
        ),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "sign_in_links",
        sa.Column("secret_hash", sa.LargeBinary(), nullable=False),
        sa.Column("user_id", WHOLE, nullable=False),
        sa.Column("until", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("sign_in_links_user_id_link")),
        sa.PrimaryKeyConstraint("secret_hash", name=op.f("sign_in_links_key")),
    )
    op.create_table(
        "sign_ins",
        sa.Column("secret_hash", sa.LargeBinary(), nullable=False),
        sa.Column("user_id", WHOLE, nullable=False),
        sa.Column("started_at", MOMENT, nullable=False),
        sa.Column("active_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("sign_ins_user_id_link")),
        sa.PrimaryKeyConstraint("secret_hash", name=op.f("sign_ins_key")),
    )
    op.create_index(op.f("sign_ins_by_user_id"), "sign_ins", ["user_id"], unique=False)
    op.create_table(
        "captures",
        sa.Column("id", WHOLE, nullable=False),
        sa.Column("uid", sa.Uuid(), nullable=False),
        sa.Column("clinic_id", WHOLE, nullable=False),
        sa.Column("device_id", sa.String(), nullable=False),
        sa.Column("patient_id", WHOLE, nullable=False),
        sa.Column("lesion_id", WHOLE, nullable=False),
        sa.Column("visit", sa.Uuid(), nullable=False),
        sa.Column("sequence", WHOLE, nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("taken_at", MOMENT, nullable=False),
        sa.Column("received_at", MOMENT, nullable=False),
        sa.Column("seen_at", MOMENT, nullable=False),
        sa.Column("clock_skewed", sa.Boolean(), nullable=False),
        sa.Column("site", sa.String(32), nullable=False),
        sa.Column("history", sa.JSON(), nullable=False),
        sa.Column("dermatoscope", sa.Boolean(), nullable=False),
        sa.Column("consent", sa.Boolean(), nullable=False),
        sa.Column("extractor", sa.String(), nullable=False),
        sa.Column("findings", sa.LargeBinary(), nullable=False),
        sa.Column("result_id", WHOLE, nullable=True),
        sa.Column("review_id", WHOLE, nullable=True),
        sa.Column("histology_id", WHOLE, nullable=True),
        sa.Column("withdrawn_at", MOMENT, nullable=True),
        sa.Column("triage", sa.String(32), nullable=True),
        sa.Column("rules", sa.JSON(), nullable=False),
        sa.Column("lane", WHOLE, nullable=True),
        sa.Column("listed_at", MOMENT, nullable=True),
        sa.CheckConstraint(
            "withdrawn_at IS NULL OR lane IS NULL", name="withdrawn_is_never_listed"
        ),
        sa.ForeignKeyConstraint(
            ["clinic_id"], ["clinics.id"], name=op.f("captures_clinic_id_link")
        ),
        sa.ForeignKeyConstraint(
            ["device_id"], ["devices.id"], name=op.f("captures_device_id_link")
        ),
        sa.ForeignKeyConstraint(
            ["lesion_id"], ["lesions.id"], name=op.f("captures_lesion_id_link"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["patient_id"],
            ["patients.id"],
            name=op.f("captures_patient_id_link"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("captures_key")),
        sa.UniqueConstraint("uid", "clinic_id", name=op.f("captures_one_per_uid_clinic_id")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("captures_by_device_id_id"), "captures", ["device_id", "id"], unique=False)
    op.create_index(op.f("captures_by_lesion_id"), "captures", ["lesion_id"], unique=False)
    op.create_index(
        op.f("captures_by_patient_id_id"), "captures", ["patient_id", "id"], unique=False
    )
    op.create_index(
        "captures_listed",
        "captures",
        ["clinic_id", "lane", "listed_at", "id"],
        unique=False,
        sqlite_where=sa.text("lane IS NOT NULL"),
        postgresql_where=sa.text("lane IS NOT NULL"),
    )
    op.create_index(
        "captures_listed_by_device",
        "captures",
        ["device_id", "lane", "listed_at", "id"],
        unique=False,
        sqlite_where=sa.text("lane IS NOT NULL"),
        postgresql_where=sa.text("lane IS NOT NULL"),
    )
    op.create_index(
        "captures_seen",
        "captures",
        ["clinic_id", "seen_at"],
        unique=False,
        sqlite_where=sa.text("seen_at IS NOT NULL"),
        postgresql_where=sa.text("seen_at IS NOT NULL"),
    )
    op.create_index(
        "captures_unscored",
        "captures",
        ["received_at"],
        unique=False,
        sqlite_where=sa.text("result_id IS NULL"),
        postgresql_where=sa.text("result_id IS NULL"),
    )
    op.create_table(
        "corrections",
        sa.Column("withdrawal", sa.Boolean(), nullable=False),
        sa.Column("from_patient_id", WHOLE, nullable=True),
        sa.Column("id", WHOLE, nullable=False),
        sa.Column("capture_id", WHOLE, nullable=False),
        sa.Column("user_id", WHOLE, nullable=True),
        sa.Column("signed_by", sa.String(), nullable=False),
        sa.Column("signed_at", MOMENT, nullable=False),
        sa.Column("note", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["capture_id"],
            ["captures.id"],
            name=op.f("corrections_capture_id_link"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["from_patient_id"],
            ["patients.id"],
            name=op.f("corrections_from_patient_id_link"),
            ondelete="SET NULL",
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("corrections_user_id_link")),
        sa.PrimaryKeyConstraint("id", name=op.f("corrections_key")),
    )
    op.create_index(op.f("corrections_by_capture_id"), "corrections", ["capture_id"], unique=False)
    op.create_index(
        op.f("corrections_by_from_patient_id"), "corrections", ["from_patient_id"], unique=False
    )
    op.create_table(
        "histology",
        sa.Column("diagnosis", sa.String(32), nullable=True),
        sa.Column("malignant", sa.Boolean(), nullable=False),
        sa.Column("reported_on", sa.Date(), nullable=False),
        sa.Column("id", WHOLE, nullable=False),
        sa.Column("capture_id", WHOLE, nullable=False),
        sa.Column("user_id", WHOLE, nullable=True),
        sa.Column("signed_by", sa.String(), nullable=False),
        sa.Column("signed_at", MOMENT, nullable=False),
        sa.Column("note", sa.String(), nullable=False),
        sa.CheckConstraint(
            "diagnosis IS NULL OR malignant = (diagnosis IN ('mel', 'bcc', 'akiec'))",
            name="malignancy_follows_the_diagnosis",
        ),
        sa.ForeignKeyConstraint(
            ["capture_id"],
            ["captures.id"],
            name=op.f("histology_capture_id_link"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("histology_user_id_link")),
        sa.PrimaryKeyConstraint("id", name=op.f("histology_key")),
    )
    op.create_index(op.f("histology_by_capture_id"), "histology", ["capture_id"], unique=False)
    op.create_table(
        "notices",
        sa.Column("capture_id", WHOLE, nullable=False),
        sa.Column("webhook_id", WHOLE, nullable=False),
        sa.Column("at", MOMENT, nullable=False),
        sa.Column("attempts", WHOLE, nullable=False),
        sa.Column("due_at", MOMENT, nullable=True),
        sa.ForeignKeyConstraint(
            ["capture_id"],
            ["captures.id"],
            name=op.f("notices_capture_id_link"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["webhook_id"],
            ["webhooks.id"],
            name=op.f("notices_webhook_id_link"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("capture_id", "webhook_id", name=op.f("notices_key")),
    )
    op.create_index(
        op.f("notices_by_webhook_id_due_at"), "notices", ["webhook_id", "due_at"], unique=False
    )
    op.create_table(
        "picture_slices",
        sa.Column("capture_id", WHOLE, nullable=False),
        sa.Column("index", WHOLE, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["capture_id"],
            ["captures.id"],
            name=op.f("picture_slices_capture_id_link"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("capture_id", "index", name=op.f("picture_slices_key")),
    )
    op.create_table(
        "pictures",
        sa.Column("capture_id", WHOLE, nullable=False),
        sa.Column("width", WHOLE, nullable=False),
        sa.Column("height", WHOLE, nullable=False),
        sa.Column("jpeg", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["capture_id"],
            ["captures.id"],
            name=op.f("pictures_capture_id_link"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("capture_id", name=op.f("pictures_key")),
    )
    op.create_table(
        "results",
        sa.Column("id", WHOLE, nullable=False),
        sa.Column("capture_id", WHOLE, nullable=False),
        sa.Column("model", sa.String(), nullable=False),
        sa.Column("scored_at", MOMENT, nullable=False),
        sa.Column("triage", sa.String(32), nullable=False),
        sa.Column("label", sa.String(32), nullable=True),
        sa.Column("probabilities", sa.JSON(), nullable=True),
        sa.Column("refusal", sa.String(32), nullable=True),
        sa.CheckConstraint(
            "(triage = 'cannot_assess') = (probabilities IS NULL)",
            name="only_a_refusal_lacks_probabilities",
        ),
        sa.CheckConstraint(
            "triage <> 'low_risk' OR label NOT IN ('mel', 'bcc', 'akiec')",
            name="a_cancer_is_never_low_risk",
        ),
        sa.ForeignKeyConstraint(
            ["capture_id"],
            ["captures.id"],
            name=op.f("results_capture_id_link"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("results_key")),
        sa.UniqueConstraint("capture_id", "model", name=op.f("results_one_per_capture_id_model")),
    )
    op.create_table(
        "reviews",
        sa.Column("triage", sa.String(32), nullable=False),
        sa.Column("diagnosis", sa.String(32), nullable=True),
        sa.Column("decision", sa.String(32), nullable=False),
        sa.Column("due_on", sa.Date(), nullable=True),
        sa.Column("id", WHOLE, nullable=False),
        sa.Column("capture_id", WHOLE, nullable=False),
        sa.Column("user_id", WHOLE, nullable=True),
        sa.Column("signed_by", sa.String(), nullable=False),
        sa.Column("signed_at", MOMENT, nullable=False),
        sa.Column("note", sa.String(), nullable=False),
        sa.CheckConstraint(
            "(decision = 'follow_up') = (due_on IS NOT NULL)", name="a_follow_up_has_a_due_date"
        ),
        sa.ForeignKeyConstraint(
            ["capture_id"],
            ["captures.id"],
            name=op.f("reviews_capture_id_link"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("reviews_user_id_link")),
        sa.PrimaryKeyConstraint("id", name=op.f("reviews_key")),
    )
    op.create_index(op.f("reviews_by_capture_id"), "reviews", ["capture_id"], unique=False)
