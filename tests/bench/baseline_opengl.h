/* The part of baseline.c that fills an OpenGL texture. The caller's thread has the OpenGL context. */

#define GRAPHICS(X)                                                                                     \
    X(cuGraphicsGLRegisterImage, Handle *, unsigned, unsigned, unsigned)                                \
    X(cuGraphicsMapResources, unsigned, Handle *, Handle)                                               \
    X(cuGraphicsSubResourceGetMappedArray, Handle *, Handle, unsigned, unsigned)                        \
    X(cuMemcpy2DAsync_v2, const void *, Handle)                                                         \
    X(cuGraphicsUnmapResources, unsigned, Handle *, Handle)                                             \
    X(cuGraphicsUnregisterResource, Handle)

GRAPHICS(DECLARE)

enum { GL_TEXTURE_2D = 0x0de1, IN_DEVICE_MEMORY = 2, IN_ARRAY = 3 };

/* One side of a CUDA_MEMCPY2D. */
typedef struct {
    size_t x, y;
    int where;
    void *host;
    Address address;
    Handle array;
    size_t pitch;
} FrameSide;

EXPORT baseline_register(Find find, unsigned name, Handle *resource)
{
    GRAPHICS(FIND)
    ENTER;
    TRY(cuGraphicsGLRegisterImage(resource, name, GL_TEXTURE_2D, 0));
    LEAVE;
}

EXPORT baseline_show(Handle stream, Handle resource, Address frame, int width, int height, void (*finish)(void),
                     int repeats)
{
    struct {
        FrameSide from, to;
        size_t row_bytes, rows;
    } copy = {{.where = IN_DEVICE_MEMORY, .address = frame, .pitch = 4 * width}, {.where = IN_ARRAY}, 4 * width, height};
    ENTER;
    while (repeats--) {
        TRY(cuGraphicsMapResources(1, &resource, stream));
        TRY(cuGraphicsSubResourceGetMappedArray(&copy.to.array, resource, 0, 0));
        TRY(cuMemcpy2DAsync_v2(&copy, stream));
        TRY(cuGraphicsUnmapResources(1, &resource, stream));
        finish();
    }
    LEAVE;
}

EXPORT baseline_unregister(Handle resource)
{
    ENTER;
    TRY(cuGraphicsUnregisterResource(resource));
    LEAVE;
}
