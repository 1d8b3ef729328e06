"""Settings come from `settings.toml` in a home folder, and the environment overrides them."""

import json
import os
import tomllib
from pathlib import Path
from typing import Self

import tomli_w
from pydantic import ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from lentigo_shared.errors import LentigoError
from lentigo_shared.validation import first_fault

FILE_NAME = "settings.toml"


class HomeSettings(BaseSettings):
    model_config = SettingsConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    @classmethod
    def load(cls, home: Path) -> Self:
        path = home / FILE_NAME
        try:
            return cls(**tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {})
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise LentigoError(f"{path} is not valid TOML: {error}") from error
        except ValidationError as error:
            field, cause = first_fault(error.errors(), noun="setting")
            fault = ": ".join([*field[:1], cause])
            raise LentigoError(f"Wrong setting in {path} or the environment: {fault}") from error

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings

    def as_environment(self) -> dict[str, str]:
        """For a child process: this one's environment, with these settings and no others."""
        prefix = self.model_config["env_prefix"]
        others = {
            name: text for name, text in os.environ.items() if not name.upper().startswith(prefix)
        }
        values = self.model_dump(mode="json", exclude_none=True)
        return others | {
            f"{prefix}{name.upper()}": value if isinstance(value, str) else json.dumps(value)
            for name, value in values.items()
        }

    def save(self, home: Path) -> None:
        """Write every setting with its meaning; those left at their default are commented out."""
        lines = []
        for name, value in self.model_dump(mode="json").items():
            field = type(self).model_fields[name]
            entry = f"{name} =\n" if value is None else tomli_w.dumps({name: value})
            prefix = "# " if getattr(self, name) == field.default else ""
            meaning = " ".join((field.description or "").split())
            lines.append(f"## {meaning}\n{prefix}{entry}")
        (home / FILE_NAME).write_text("\n".join(lines), "utf-8")
