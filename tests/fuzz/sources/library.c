// What features.c needs.
int variable = 1, lib_array[4], pooled[8];
extern int lib_alias __attribute__((weak, alias("variable")));
const int lib_constant = 2;
__thread int lib_local;
__attribute__((section(".gnu.warning.lib_old"), used)) static const char warning[] = "it is old";

int function(void) {
    return variable;
}

int lib_old(void) {
    return 0;
}
