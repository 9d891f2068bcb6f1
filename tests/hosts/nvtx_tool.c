// Stands in for a profiler: an NVTX injection library that prints each range as it begins and ends.
// With NVTX_TOOL_DECLINES set, it hooks its functions and then declines.

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef void (*Function)(void);

typedef struct {
    size_t size;
    int (*module_table)(int module, Function*** table, unsigned* count);
} Callbacks;

typedef struct {
    uint16_t version, size;
    uint32_t category;
    int32_t colour_type;
    uint32_t colour;
    int32_t payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const char* message;
} Attributes;

static char domain[32];
static atomic_int has_ended;
static _Thread_local int depth;

// A real tool would crash instead.
static void require(int condition) {
    if (!condition) _exit(9);
}

// It lingers, so that a thread that still launches has time to show it.
static void end(void) {
    has_ended = 1;
    usleep(20000);
}

static void* create_domain(const char* name) {
    snprintf(domain, sizeof domain, "%s", name);
    return domain;
}

static int push(void* in, const Attributes* range) {
    require(!has_ended && in == domain && range->version == 3 && range->size == sizeof *range && range->message_type == 1);
    dprintf(1, "begin %s@%s\n", domain, range->message);
    return depth++;
}

static int pop(void* in) {
    require(!has_ended && in == domain && depth > 0);
    dprintf(1, "end\n");
    return --depth;
}

int InitializeInjectionNvtx2(const void* (*export_table)(uint32_t id)) {
    const Callbacks* callbacks = export_table(1);
    Function** table;
    unsigned count;
    require(callbacks->size == sizeof *callbacks && export_table(3) && !export_table(2));
    require(!callbacks->module_table(0, &table, &count) && !callbacks->module_table(7, &table, &count));

    // A real tool fills every slot of every module.
    for (int module = 1; module <= 6; module++) {
        require(callbacks->module_table(module, &table, &count) && !table[0] && !table[count]);
        for (unsigned id = 1; id < count; id++) *table[id] = (Function)abort;
    }
    callbacks->module_table(5, &table, &count);
    *table[4] = (Function)push;
    *table[5] = (Function)pop;
    *table[12] = (Function)create_domain;
    atexit(end);
    return !getenv("NVTX_TOOL_DECLINES");
}
