"""What AArch64 and RISC-V share: variant calling conventions, and linking from another machine."""

from pathlib import Path

import pytest
from support import assert_mentions

pytestmark = pytest.mark.only_on("aarch64", "riscv64")

VARIANTS = {"aarch64": (".variant_pcs", "AARCH64_VARIANT_PCS"), "riscv64": (".variant_cc", "RISCV_VARIANT_CC")}


@pytest.mark.parametrize("is_called", [pytest.param(False, marks=pytest.mark.beyond_gnu), True])
def test_variant_call_through_the_plt_is_marked(build, is_called):
    directive, tag = VARIANTS[build.machine.name]
    library = build.shared(build.compile("x.s", f".globl odd\n.type odd, @function\n{directive} odd\nodd: ret"))
    build.main("void odd(void), (*volatile pointer)(void) = odd;", "odd();" if is_called else "pointer();")
    program = build.program("main.o", library)
    build.run(program)
    assert (tag in program.dynamic) == is_called
    assert "[VARIANT" in library.readelf("--dyn-syms")
    assert not is_called or "[VARIANT" in program.readelf("--dyn-syms")


def test_sysroot_holds_the_whole_c_library(build):
    libraries, home = Path(f"/usr/{build.machine.triple}/lib"), build / "root/usr/lib"
    home.mkdir(parents=True)
    for file in [libraries / "libc.so.6", libraries / "libc_nonshared.a", *libraries.glob("ld-linux-*")]:
        (home / file.name).symlink_to(file)
    build.write("root/usr/lib/libc.so", "GROUP(/usr/lib/libc.so.6 /usr/lib/libc_nonshared.a)")
    build.compile("greet.c", 'int puts(const char *); void greet(void) { puts("hello"); }')
    trace = build.ld("-shared -t -z defs greet.o -lc -o lib.so", f"--sysroot={build / 'root'}").stdout
    assert_mentions(trace, f"{home}/libc.so.6")
    build.main("void greet(void);", "greet();")
    assert build.run(build.program("main.o lib.so")) == "hello\n"


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("inputs", ["x.o", "--whole-archive libx.a", "--whole-archive thin.a", "-u x thin.a",
                                    "-u x -L. -lx", "script"])
def test_inputs_choose_the_machine(build, inputs):
    build.archive("libx.a", build.compile("x.c", "int x;"))
    build.archive("thin.a", "x.o", key="rcsT")
    build.write("script", "INPUT(x.o)")
    reference = build.gnu.shared("x.o", direct=True, output="gnu")
    assert build.shared(inputs, direct=True).header["Machine"] == reference.header["Machine"]
