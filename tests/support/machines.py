"""The machines that the link tests run for."""

import platform
from dataclasses import dataclass


@dataclass(frozen=True)
class Machine:
    name: str
    emulation: str
    has_static_pie: bool = True  # in Debian 12's C library
    llvm_lto_flags: str = ""  # what LLVM 14's plugin does not take from the objects

    @property
    def triple(self):
        return f"{self.name}-linux-gnu"

    @property
    def is_native(self):
        return self.name == platform.machine()

    @property
    def emulator(self):
        """The words that go before one of this machine's programs."""
        return [] if self.is_native else [f"qemu-{self.name}", "-L", f"/usr/{self.triple}"]

    def tool(self, name):
        """The command for gcc, clang++, ld, strip and their like."""
        return [name, f"--target={self.triple}"] if name.startswith("clang") else [f"{self.triple}-{name}"]


MACHINES = {machine.name: machine for machine in [
    Machine("x86_64", "elf_x86_64"),
    Machine("aarch64", "aarch64linux"),
    Machine("riscv64", "elf64lriscv", has_static_pie=False,
            llvm_lto_flags="-Wl,-plugin-opt=-target-abi=lp64d,-plugin-opt=-mattr=+d"),
]}
