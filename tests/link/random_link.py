"""Random links: objects, archives and libraries that define and use a small set of names in every way.

Each definition yields a number of its own. Each object has a constructor that prints, through libreport.so, the number
behind every name it uses. So a run shows which members were taken, their order, and which definitions won.
"""

import itertools

FUNCTIONS, VARIABLES, THREAD_LOCALS = ["f0", "f1", "f2", "f3"], ["v0", "v1", "v2", "v3"], ["t0", "t1"]
NAMES = FUNCTIONS + VARIABLES + THREAD_LOCALS

# Bodies of functions. "got", "direct" and "tls" return the address of a symbol; "report" passes it to report().
CODE = {
    "x86_64": {
        "constant": "mov ${0}, %eax; ret",
        "call": "jmp {0}@PLT",
        "got": "mov {0}@GOTPCREL(%rip), %rax; ret",
        "direct": "lea {0}(%rip), %rax; ret",
        "tls": "mov {0}@gottpoff(%rip), %rax; add %fs:0, %rax; ret",
        "report": "lea {0}(%rip), %rdi; jmp report@PLT",
    },
    "aarch64": {
        "constant": "mov w0, {0}; ret",
        "call": "b {0}",
        "got": "adrp x0, :got:{0}; ldr x0, [x0, :got_lo12:{0}]; ret",
        "direct": "adrp x0, {0}; add x0, x0, :lo12:{0}; ret",
        "tls": "adrp x0, :gottprel:{0}; ldr x0, [x0, :gottprel_lo12:{0}]; mrs x1, tpidr_el0; add x0, x0, x1; ret",
        "report": "adrp x0, {0}; add x0, x0, :lo12:{0}; b report",
    },
    "riscv64": {
        "constant": "li a0, {0}; ret",
        "call": "tail {0}@plt",
        "got": ".option pic; la a0, {0}; ret",
        "direct": "lla a0, {0}; ret",
        "tls": "la.tls.ie a0, {0}; add a0, a0, tp; ret",
        "report": "lla a0, {0}; tail report@plt",
    },
}

REPORT_SOURCE = """
    #include <stdio.h>
    struct Use { const char *label; enum { CALL, FUNCTION_ADDRESS, DATA_ADDRESS } kind; void *(*get)(void); };
    void report(const struct Use *use) {
        printf("%s:", use->label);
        while ((++use)->label) {
            void *got = use->get();
            int number = use->kind == CALL ? (int)(long)got : !got ? -1
                       : use->kind == DATA_ADDRESS ? *(int *)got : ((int (*)(void))got)();
            printf(" %s=%d", use->label, number);
        }
        puts("");
    }
"""
CALL, FUNCTION_ADDRESS, DATA_ADDRESS = range(3)


class Source:
    """The assembly of one object."""

    def __init__(self, machine, label):
        self.code = CODE[machine.name]
        self.label = label
        self.lines = ['.section .note.GNU-stack, ""']
        self.uses = []

    def define(self, name, number, binding="globl", in_group=False):
        """The size of a variable is as unique as its number, for a common one has no contents."""
        section, flags, kind, body = (
            (".text", "ax", "function", self.code["constant"].format(number)) if name[0] == "f" else
            (".data", "aw", "object", f".fill {number}, 4, {number}") if name[0] == "v" else
            (".tdata", "awT", "tls_object", f".long {number}"))
        group = f'G", @progbits, {name}, comdat' if in_group else '", @progbits'
        self.lines += [f'.section {section}.{name}, "{flags}{group}', ".balign 4", f".{binding} {name}",
                       f".type {name}, @{kind}", f"{name}: {body}", f".size {name}, . - {name}"]

    def use(self, name, way):
        """`way` is a key of CODE, or "pointer" to call a function through its address in data."""
        getter = f".Lget{len(self.uses)}"
        kind = CALL if way == "call" else FUNCTION_ADDRESS if name[0] == "f" else DATA_ADDRESS
        if way == "pointer":
            self.uses.append(f".quad .Lname_{name}, {CALL}, {name}")
        else:
            self.lines += [".text", ".balign 4", f"{getter}: {self.code[way].format(name)}"]
            self.uses.append(f".quad .Lname_{name}, {kind}, {getter}")
        self.lines += [".section .rodata", f'.Lname_{name}: .string "{name}"']

    def text(self):
        return "\n".join([
            *self.lines, ".section .rodata", f'.Llabel: .string "{self.label}"',
            ".data", ".balign 8", ".Luses: .quad .Llabel, 0, 0", *self.uses, ".quad 0",
            ".text", ".balign 4", f".Linit: {self.code['report'].format('.Luses')}",
            '.section .init_array, "aw"', ".balign 8", ".quad .Linit"])

    def assemble(self, build):
        build.tool("as", build.write(f"{self.label}.s", self.text()), f"-o {self.label}.o")
        return f"{self.label}.o"


def make_fixed_parts(build):
    """libreport.so; librest.a, a last resort for every name; main.o; and a program that loads a library."""
    build.library("report", REPORT_SOURCE)
    members = []
    for number, name in enumerate(NAMES, 900):
        source = Source(build.machine, f"rest_{name}")
        source.define(name, number, "weak")
        members.append(source.assemble(build))
    build.archive("librest.a", members)
    build.compile("load.c", """
        #include <dlfcn.h>
        int main(int argc, char **argv) { return !dlopen(argv[1], RTLD_NOW); }""")
    build.program("load.o", output="load")
    build.compile("main.c", "int main(void) { return 0; }")


class RandomLink:
    """Writes the inputs into the build's folder. `arguments` are for the compiler driver."""

    def __init__(self, build, random, fixed_parts):
        self.build, self.random, self.fixed_parts = build, random, fixed_parts
        self.numbers, self.files = itertools.count(1), itertools.count()
        self.strongly_defined, self.has_commons = set(), False
        self.protected = []  # variables, which a program must not copy
        self.versioned = []  # the (name, version) pairs that libraries export
        self.kind = random.choice(["-shared", "-shared", "-pie", "-no-pie"])
        self.arguments = [self.kind, *self.make_inputs(), *self.make_options()]

    def chance(self, probability):
        return self.random.random() < probability

    def add_definition(self, source, name, strongly_defined):
        weights = [1, 1, 2 * (name in VARIABLES), 3 * (name not in strongly_defined)]
        form, = self.random.choices(["weak", "group", "common", "strong"], weights)
        number = next(self.numbers)
        if form == "common":
            self.has_commons = True
            source.lines.append(f".comm {name}, {4 * number}, {self.random.choice([4, 16, 64])}")
        else:
            source.define(name, number, "globl" if form == "strong" else "weak", in_group=form == "group")
        if form == "strong":
            strongly_defined.add(name)
        if self.chance(0.12):
            visibility = self.random.choice(["hidden", "hidden", "protected"])
            source.lines.append(f".{visibility} {name}")
            self.protected += [name] * (visibility == "protected" and name in VARIABLES)

    def add_use(self, source, name, is_defined, in_library):
        ways = ["tls"] if name in THREAD_LOCALS else ["got", "call", "pointer"] if name in FUNCTIONS else ["got"]
        if not is_defined:
            versions = [version for known, version in self.versioned if known == name]
            if name not in THREAD_LOCALS and self.chance(0.25):
                source.lines.append(f".weak {name}")
                return source.use(name, "got")
            if versions and not in_library and self.chance(0.25):
                source.lines.append(f".symver {name}, {name}@{self.random.choice(versions)}")
            elif not in_library and self.chance(0.04):
                source.lines.append(f".hidden {name}")
        if self.kind == "-no-pie" and not in_library and name not in THREAD_LOCALS + self.protected:
            ways.append("direct")
        source.use(name, self.random.choice(ways))

    def make_source(self, strongly_defined, in_library=False):
        """Returns the source, and the names that it defines."""
        source = Source(self.build.machine, f"o{next(self.files)}")
        defined = self.random.sample(NAMES, self.random.randint(1, 4 if in_library else 2))
        for name in defined:
            self.add_definition(source, name, strongly_defined)
        for name in self.random.sample(NAMES, self.random.randint(0, 3)):
            self.add_use(source, name, name in defined, in_library)
        return source, defined

    def make_object(self):
        return self.make_source(self.strongly_defined)[0].assemble(self.build)

    def make_archive(self):
        members = [self.make_source(set() if self.chance(0.15) else self.strongly_defined)[0].assemble(self.build)
                   for _ in range(self.random.randint(1, 3))]
        archive = self.build.archive(f"lib{next(self.files)}.a", members, key=self.random.choice(["rcs", "rcsT"]))
        return f"-Wl,--whole-archive {archive} -Wl,--no-whole-archive" if self.chance(0.1) else str(archive)

    def make_library(self, earlier):
        source, defined = self.make_source(set(), in_library=True)
        name = f"lib{next(self.files)}.so"
        flags = [f"-soname {name}", *(library for library in earlier if self.chance(0.3))]
        if self.chance(0.5):
            old, new = f"OLD{source.label}", f"NEW{source.label}"
            compatible = self.random.choice(FUNCTIONS + VARIABLES)
            source.define(f"{compatible}_old", next(self.numbers))
            source.lines.append(f".symver {compatible}_old, {compatible}@{old}, remove")
            script = self.build.write(f"{name}.map", f"{old} {{ }}; {new} {{ {'; '.join(defined)}; }} {old};")
            flags.append(f"--version-script={script}")
            self.versioned += [(compatible, old), *((symbol, new) for symbol in defined)]
        self.build.gnu.ld("-shared", source.assemble(self.build), flags, self.fixed_parts / "libreport.so", "-o", name)
        return name

    def make_inputs(self):
        libraries = []
        for _ in range(self.random.randint(0, 3)):
            libraries.append(self.make_library(libraries))
        inputs = [self.make_object() for _ in range(self.random.randint(0, 2))]
        archives = [self.make_archive() for _ in range(self.random.randint(0, 3))]
        inputs += archives + [archive for archive in archives if archive.startswith("lib") and self.chance(0.2)]
        inputs += [f"-Wl,--{self.random.choice(['as-needed', 'as-needed', 'no-as-needed'])} {library}"
                   for library in libraries if self.chance(0.85)]
        self.random.shuffle(inputs)
        inputs.insert(0 if self.chance(0.6) else self.random.randint(0, len(inputs)), self.make_object())
        if self.chance(0.4):
            start, end = sorted(self.random.sample(range(len(inputs) + 1), 2))
            inputs[start:end] = ["-Wl,--start-group", *inputs[start:end], "-Wl,--end-group"]
        fixed = ["main.o"] * (self.kind != "-shared") + ["librest.a"] * self.chance(0.8) + ["libreport.so"]
        return [*inputs, "-Wl,-rpath-link,.", *(self.fixed_parts / name for name in fixed)]

    def some_names(self):
        return "".join(f"{name}; " for name in self.random.sample([*NAMES, "f*", "v[01]"], 3))

    def make_options(self):
        node, locals_ = self.random.choice(["", "OUT"]), "local: *;" * self.chance(0.6)
        script = f"{node} {{ global: {self.some_names()} {locals_} }};"
        choices = [
            "-z,now", "--gc-sections", "-z,muldefs", "--exclude-libs=ALL", "--hash-style=sysv",
            f"-u,{self.random.choice(FUNCTIONS + VARIABLES)}",
            f"--version-script={self.build.write('output.map', script)}",
            f"--dynamic-list={self.build.write('output.list', f'{{ {self.some_names()} }};')}",
            *(["-Bsymbolic", "-Bsymbolic-functions", "-z,defs"] if self.kind == "-shared" else
              ["--export-dynamic", "--allow-shlib-undefined"]),
        ]
        if self.has_commons and self.kind != "-shared":
            choices.remove("--gc-sections")  # GNU ld would drop a common symbol that overrides a library's weak one
        return [f"-Wl,{option}" for option in choices if self.chance(0.15)]
