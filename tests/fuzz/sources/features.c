// As many kinds of symbol, section and relocation as a small object can have.
extern int variable, lib_array[4];
extern const int lib_constant;
extern __thread int lib_local;
extern char __start_table[], __stop_table[], _end[], __ehdr_start[];
int function(void);
int lib_old(void);
__attribute__((weak)) int optional(void);

__thread int thread_data = 1;
static __thread int thread_zeros;
int pooled[3];
int (*pointers[])(void) = {function, optional, lib_old};
__attribute__((section("table"), used)) static const char entry[] = "entry";
__attribute__((section(".ctors.100"))) int (*legacy)(void) = function;

__attribute__((constructor(200))) static void start(void) {
    thread_zeros += thread_data + lib_local;
}

static int (*choose(void))(void) {
    return function;
}
__attribute__((ifunc("choose"))) int chosen(void);

__attribute__((visibility("hidden"))) const char *text(int i) {
    return i ? "text" : "other text";
}

__attribute__((visibility("hidden"))) const char *twin(int i) {
    return i ? "text" : "other text";
}

double _start(void) {
    return 1.5 * (chosen() + function() + variable + lib_array[1] + lib_constant + pooled[1] + (optional != 0) +
                  (__stop_table - __start_table) + (_end - __ehdr_start) + *twin(thread_zeros));
}
