"""What a restore tells its operator."""

from collections.abc import Iterator
from typing import Any

from lentigo_cloud.backup.archive import Manifest
from lentigo_cloud.backup.erasures import UNASSIGNED
from lentigo_cloud.backup.restoring import Restored
from lentigo_cloud.backup.target import servers_of
from lentigo_cloud.settings import Settings

APPLIED = (
    "patients_erased",
    "devices_revoked",
    "devices_enrolled",
    "tokens_revoked",
    "users_changed",
)
_KNOWN_TO_DEVICES = ("public_host", "api_port", "mqtt_port")


def facts(restored: Restored) -> dict[str, Any]:
    return {
        "backup": str(restored.backup),
        "home": str(restored.home.path),
        **restored.manifest.summary,
        "journals": [str(path) for path in restored.history.journals],
        "applied": {name: restored.applied[name] for name in APPLIED},
        "warnings": [
            *_unapplied(restored),
            *_surroundings(restored.manifest, restored.home.settings),
        ],
    }


def _unapplied(restored: Restored) -> Iterator[str]:
    since = f"{restored.manifest.made_at:%Y-%m-%d %H:%M} UTC"
    if not restored.history.journals:
        yield (
            f"No journal of the time after {since} was found, so the restore could not apply "
            "later erasures, revocations of devices and tokens, changes to users and passwords, or "
            "enrolments. Repeat them, or restore again with --journal PATH --overwrite."
        )
    for path, count in restored.history.damaged.items():
        yield (
            f"Damaged lines in {path}: {count}. The restore could not apply them. "
            f"Check the erasures and revocations made after {since}."
        )
    if count := restored.applied["captures_unassigned"]:
        yield (
            f"Captures that were moved away from a patient who was then erased: {count}. They are "
            f"kept under patient ids that start with {UNASSIGNED} until a clinician moves them."
        )


def _surroundings(manifest: Manifest, settings: Settings) -> Iterator[str]:
    if count := manifest.tables["webhooks"].rows:
        yield (
            f"Webhooks: {count}. Once started, this home tells them of urgent results, some for a "
            "second time. Remove any that it should not tell."
        )
    ours = servers_of(settings)
    for name, value in manifest.servers.items():
        if name not in ours:
            yield f"The original had {name} = {value}. This home has the default, and stays apart."
    for name in _KNOWN_TO_DEVICES:
        former = manifest.settings.get(name, Settings.model_fields[name].default)
        if getattr(settings, name) != former:
            yield f"Devices expect {name} = {former}, and this home has {getattr(settings, name)}."
