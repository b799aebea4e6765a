"""--symbols."""

import json
import os

import pytest

from archives import ALL_KINDS


@pytest.fixture
def library(work):
    work.compile("x.c", """
        int outside(void), inside(void), twice = 1, pooled;
        __attribute__((weak)) int optional(void), either = 1;
        int x(void) { return outside() + inside() + optional(); }
    """, "-fcommon -fno-PIC -fno-toplevel-reorder")
    work.compile("y.c", "int twice = 2, either = 2; int outside(void); int inside(void) { return outside(); }",
                 "-fno-PIC -fno-toplevel-reorder")
    work.xar("rc lib.a x.o y.o")
    return work


def test_text(library):
    assert library.xar("--symbols lib.a") == """\
x.o
  defines twice
  defines pooled (common)
  defines either (weak)
  defines x
  needs   outside
  needs   inside
  needs   optional (weak)
y.o
  defines twice
  defines either
  defines inside
  needs   outside

Left undefined: 2
  optional (weak): x.o
  outside: x.o, y.o

Defined more than once: 1
  twice: x.o, y.o
"""


def test_json(library):
    report = json.loads(library.xar("--symbols --json lib.a"))
    assert (report["version"], report["archive"]) == (1, "lib.a")
    symbols = [{"name": name, "kind": "strong"} for name in ("twice", "either", "inside", "outside")]
    assert report["members"][1] == {"name": "y.o", "defines": symbols[:3], "needs": symbols[3:]}
    assert report["undefined"] == [{"name": "optional", "kind": "weak", "members": ["x.o"]},
                                   {"name": "outside", "kind": "strong", "members": ["x.o", "y.o"]}]
    assert report["duplicates"] == [{"name": "twice", "members": ["x.o", "y.o"]}]


def test_any_name_stays_text_in_json(work):
    name = os.fsdecode(b'"\\\t\x01\xc3\xa9\xf0\x9f\x98\x80\xff\xed\xa0\x80\xc0\x80\xe2\x82')
    work.xar("rc lib.a", work.write(name, "text"))
    assert json.loads(work.xar("--symbols --json lib.a"))["members"] == [{"name": name, "defines": [], "needs": []}]


@pytest.mark.parametrize("command", ["gcc -flto", "clang -flto", "clang --target=arm64-apple-macos11",
                                     "clang --target=x86_64-pc-windows-msvc"])
def test_other_kinds_of_object(work, command):
    work.command(command, "-fcommon -c", work.write("x.c", ALL_KINDS))
    work.xar("rc lib.a x.o")
    member, = json.loads(work.xar("--symbols --json lib.a"))["members"]
    kinds = {symbol["name"].lstrip("_"): symbol["kind"] for symbol in member["defines"]}
    assert (kinds["data"], kinds["weak"], kinds["common"]) == ("strong", "weak", "common")
    assert [symbol["name"].lstrip("_") for symbol in member["needs"]] == ["needed"]
