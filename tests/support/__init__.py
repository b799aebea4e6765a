"""What the end-to-end tests share."""

from .build import OUTPUT_KINDS, Build, assert_mentions
from .elf import Elf
from .machines import MACHINES

__all__ = ["MACHINES", "OUTPUT_KINDS", "Build", "Elf", "assert_mentions"]
