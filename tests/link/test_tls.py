"""Thread-local storage, in every model and kind of output."""

import pytest
from support import OUTPUT_KINDS

VARIABLES = """
    __thread char odd = 1;
    __thread int exported = 10;
    _Alignas(256) __thread long aligned;
    static __thread int local = 20, zeroed[100];
    int step(void) {
        void *volatile address = &aligned;
        return (long)address % 256 ? -1 : odd + ++exported + ++local + ++zeroed[99] + ++aligned;
    }
"""
IN_TWO_THREADS = """
    #include <pthread.h>
    static void *check(void *unused) {
        assert(step() == 35 && step() == 39);
        assert(exported == 12);
        return unused;
    }
    static void check_in_two_threads(void) {
        pthread_t thread;
        check(0);
        assert(pthread_create(&thread, 0, check, 0) == 0 && pthread_join(thread, 0) == 0);
    }
"""
MODELS = {
    "global-dynamic": "-O0 -ftls-model=global-dynamic",
    "local-dynamic": "-O2",
    "no-plt": "-O2 -fno-plt",
    "initial-exec": "-O2 -ftls-model=initial-exec",
    "other-dialect": "-O2 {dialect}",
}
OTHER_DIALECT = {"x86_64": "-mtls-dialect=gnu2", "aarch64": "-mtls-dialect=trad", "riscv64": ""}


@pytest.fixture(params=MODELS)
def model(request, machine):
    return MODELS[request.param].format(dialect=OTHER_DIALECT[machine.name])


def compile_main(build, *flags):
    build.main(f"extern __thread int exported; int step(void); {IN_TWO_THREADS}", "check_in_two_threads();", *flags)


@pytest.mark.parametrize("library_flags", ["", "-Wl,-Bsymbolic,-z,now"])
def test_in_a_library(build, model, library_flags):
    library = build.shared(build.compile("lib.c", VARIABLES, model), library_flags, compare=True)
    assert library.segments("TLS")[0].alignment == 256
    compile_main(build, model)
    build.run(build.program("main.o lib.so"))


def test_in_a_library_that_is_loaded_later(build):
    build.shared(build.compile("lib.c", VARIABLES, "-O2"))
    build.main("static void *library; static int (*step)(void);\n"
               f'#define exported *(int *)dlsym(library, "exported")\n{IN_TWO_THREADS}',
               'library = dlopen("./lib.so", RTLD_NOW); step = dlsym(library, "step"); check_in_two_threads();')
    build.run(build.program("main.o"))


@pytest.mark.parametrize("kind", OUTPUT_KINDS.values(), ids=OUTPUT_KINDS)
def test_in_a_program(build, model, kind):
    compile_main(build, kind)
    build.run(build.program("main.o", build.compile("lib.c", VARIABLES, model), kind))


@pytest.mark.parametrize("kind", OUTPUT_KINDS.values(), ids=OUTPUT_KINDS)
def test_local_exec(build, kind):
    compile_main(build, kind)
    build.run(build.program("main.o", build.compile("lib.c", VARIABLES, kind, "-O2 -ftls-model=local-exec"), kind))


@pytest.mark.only_on("x86_64", "aarch64")
def test_program_relaxes_dynamic_models(build, model):
    compile_main(build, model)
    program = build.program("main.o", build.compile("lib.c", VARIABLES, model))
    assert not [kind for kind in program.relocation_types() if "TP" in kind or "TLS" in kind]


@pytest.mark.only_on("x86_64")
def test_initial_exec_marks_a_library(build):
    assert "STATIC_TLS" in build.shared(build.compile("lib.c", VARIABLES, "-ftls-model=initial-exec")).flags
    assert "STATIC_TLS" not in build.shared(build.compile("lib.c", VARIABLES)).flags


def test_library_reaches_a_variable_of_the_program(build, model):
    build.shared(build.compile("lib.c", "extern __thread int own; int *address(void) { return &own; }", model))
    build.main("__thread int other = 1, own; int *address(void);", "return address() != &own;", "-fPIE")
    build.run(build.program("main.o lib.so"))


def test_only_zeroed_variables_overlap_nothing(build):
    build.main("__thread char big[100000]; int after = 5;", "memset(big, 1, sizeof big); return after != 5;", "-fPIE")
    program = build.program("main.o", compare=True)
    assert program.segments("TLS")[0].file_size == 0
    build.run(program)


def test_initial_value_is_relocated(build):
    build.library("x", "int target; __thread int *pointer = &target;")
    build.main("extern int target; extern __thread int *pointer;", "return pointer != &target;")
    build.run(build.program("main.o -lx"))


def test_thread_local_and_ordinary_uses_do_not_mix(build):
    build.compile("define.c", "__thread int value;")
    build.main("extern int value;", "return value;")
    message = build.link_error("main.o define.o")
    assert "value" in message and ("TLS" in message or "thread-local" in message)


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("kind", OUTPUT_KINDS.values(), ids=OUTPUT_KINDS)
@pytest.mark.parametrize("initialised", ["", "__thread char odd = 1;"])
def test_alignment_beyond_a_page(build, kind, initialised):
    build.main(f"{initialised} _Alignas(8192) __thread char aligned[3];",
               "char *volatile address = aligned; return (long)address % 8192 != 0 || *address;", kind)
    build.run(build.program("main.o", kind))
