// Symbols that every object format has.
int function(void);
__attribute__((weak)) int optional = 1;
__attribute__((common)) int pooled;

int wanted(void) {
    return function() + optional + pooled;
}
