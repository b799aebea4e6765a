// Groups, exception tables and unique symbols.
struct shape {
    virtual int area() { static int calls; return ++calls; }
};

template <typename Caught> __attribute__((noinline)) int guard(shape *s) {
    try {
        return s->area();
    } catch (Caught) {
        return 0;
    }
}

extern "C" {
__attribute__((weak)) int variable = 1;

__attribute__((weak)) int function() {
    shape s;
    return guard<int>(&s) + guard<const int>(&s) + guard<long>(&s);
}
}
