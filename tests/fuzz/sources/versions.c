// Symbols that name their versions, and sections that have rules of their own.
int function(void);
__asm__(".symver function, function@V1");

__attribute__((symver("wanted@V1"), section(".text.sorted.2"))) int older(void) {
    return function();
}

__attribute__((symver("wanted@@V2"), section(".text.sorted.1"))) int newer(void) {
    return older() + 1;
}

__attribute__((section(".gnu.linkonce.t.once"), patchable_function_entry(1))) void once(void) {
}

__attribute__((retain, patchable_function_entry(1))) void retained(void) {
}
