"""A device's settings."""

from pathlib import Path
from typing import Annotated

from pydantic import Field
from pydantic_settings import SettingsConfigDict

from lentigo_shared.settings import HomeSettings


class Settings(HomeSettings):
    model_config = SettingsConfigDict(env_prefix="LENTIGO_EDGE_")

    dermatoscope: bool = False
    """Declares that photos are taken through a dermatoscope. Without it nothing is low risk."""
    field_width_mm: Annotated[float, Field(ge=1, le=200)] | None = None
    """The width of skin across a photo's longer side. With it, sizes are in millimetres."""
    camera: Annotated[str, Field(pattern=r"^(auto|pi|none|/.+)$")] = "auto"
    """Either "auto" (a USB camera, or else the Pi's), "pi", "none", or a path in /dev."""
    watched_folder: Path = Path("incoming")
    """Where another program leaves photos for the station, which deletes each once it is saved."""
    station_port: Annotated[int, Field(ge=1, le=65_535)] = 8751
    """The station's port, on loopback only."""
    threads: Annotated[int, Field(ge=1, le=16)] = 1
    """Processor cores for the extractor."""
    keep_photos_days: Annotated[int, Field(ge=1, le=36_500)] = 30
    """How long a photo and its messages stay after the cloud's receipt, to outlast a restore."""
    keep_lesions_days: Annotated[int, Field(ge=1, le=36_500)] = 730
    """How long the device remembers a patient's lesions, for the next visit."""
