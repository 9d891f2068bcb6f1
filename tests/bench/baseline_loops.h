/* The part of baseline.c that runs the kernels of loops.cu. */

enum Loop { INDEX, WORD, SETTINGS, EIGHT, STRUCT, TEXEL, LOOPS };

static Handle loop_kernels[LOOPS];
static Address settings_address, eight_addresses[8];

EXPORT baseline_loops_load(const char *source)
{
    static const char *const names[] = {"add_index", "add_word", "add_settings", "add_eight", "add_struct", "add_texel"};
    static char cubin[MOST_CUBIN];
    size_t bytes;
    Handle module;
    const char *failed = compile(source, cubin, &bytes);
    if (failed) return failed;
    ENTER;
    TRY(cuModuleLoadData(&module, cubin));
    for (int loop = 0; loop < LOOPS; loop++) TRY(cuModuleGetFunction(&loop_kernels[loop], module, names[loop]));
    TRY(cuModuleGetGlobal_v2(&settings_address, &bytes, module, "settings"));
    for (int k = 0; k < 8; k++) TRY(cuModuleGetGlobal_v2(&eight_addresses[k], &bytes, module, (char[]){'c', '0' + k, 0}));
    LEAVE;
}

/* In each round, value k is the round's number plus k. */
EXPORT baseline_loop(Handle stream, enum Loop loop, Address sums, uint64_t texture, int rounds)
{
    int values[16], words = loop == EIGHT ? 8 : loop == WORD;
    void *arguments[] = {&sums, loop == TEXEL ? (void *)&texture : values};
    ENTER;
    for (int round = 0; round < rounds; round++) {
        for (int k = 0; k < 16; k++) values[k] = round + k;
        if (loop == SETTINGS) TRY(cuMemcpyHtoDAsync_v2(settings_address, values, sizeof values, stream));
        for (int k = 0; k < words; k++) TRY(cuMemcpyHtoDAsync_v2(eight_addresses[k], &values[k], sizeof *values, stream));
        TRY(cuLaunchKernel(loop_kernels[loop], 1, 1, 1, 16, 1, 1, 0, stream, arguments, NULL));
    }
    TRY(cuStreamSynchronize(stream));
    LEAVE;
}
