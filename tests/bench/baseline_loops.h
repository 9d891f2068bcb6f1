/* The part of baseline.c that runs the kernels of loops.cu. */

enum Loop { INDEX, WORD, SETTINGS, EIGHT, STRUCT, TEXEL, LOOPS };

static Handle loop_kernels[LOOPS], brighten;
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
    TRY(cuModuleGetFunction(&brighten, module, "brighten"));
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

/* What one of two frames in flight has to itself. */
typedef struct {
    Handle stream;
    Address input, output;
    void *result;
} Lane;

/* Frame f is the source plus f. There is only one constant, so a frame sets it once the last one's kernel has ended. */
EXPORT baseline_frames(const Lane lanes[2], const void *source, int count, int frames)
{
    size_t bytes = count * sizeof(int);
    Handle computed;
    ENTER;
    TRY(cuEventCreate(&computed, WITHOUT_TIMING));
    for (int frame = 0; frame < frames; frame++) {
        Lane lane = lanes[frame % 2];
        void *arguments[] = {&lane.output, &lane.input, &count};
        TRY(cuStreamSynchronize(lane.stream));
        TRY(cuMemcpyHtoDAsync_v2(lane.input, source, bytes, lane.stream));
        TRY(cuStreamWaitEvent(lane.stream, computed, 0));
        TRY(cuMemcpyHtoDAsync_v2(eight_addresses[0], &frame, sizeof frame, lane.stream));
        TRY(cuLaunchKernel(brighten, (count + 255) / 256, 1, 1, 256, 1, 1, 0, lane.stream, arguments, NULL));
        TRY(cuEventRecord(computed, lane.stream));
        TRY(cuMemcpyDtoHAsync_v2(lane.result, lane.output, bytes, lane.stream));
    }
    TRY(cuStreamSynchronize(lanes[0].stream));
    TRY(cuStreamSynchronize(lanes[1].stream));
    TRY(cuEventDestroy_v2(computed));
    LEAVE;
}
