/* A texture, a constant and a matrix product from C, checked against the same arithmetic on the CPU.
 *
 *   cc examples/c/main_job.c -Ibindings -Ltarget/release -lmooring -Wl,-rpath,target/release -o main_job
 */

#include <stdio.h>
#include <string.h>

#include "mooring.h"

enum { WIDTH = 24, HEIGHT = 16, RANK = 8, WRONG_RESULT = -1 };

static const MooringElement FLOAT = {MOORING_SCALAR_F32, 1, sizeof(float)};

static const char SOURCE[] =
    "texture<float, 2> source;\n"
    "__constant__ float taps[3];\n"
    "__global__ void blur(float* output) {\n"
    "    float sum = 0;\n"
    "    for (int k = 0; k < 3; k++) sum += taps[k] * tex2D(source, threadIdx.x + k - 0.5f, blockIdx.x + 0.5f);\n"
    "    output[blockIdx.x * blockDim.x + threadIdx.x] = sum;\n"
    "}\n";

#define TRY(call)                                        \
    do {                                                 \
        int status = (call);                             \
        if (status != MOORING_STATUS_OK) return status;  \
    } while (0)

static MooringMatrix matrix(uint64_t buffer, uint64_t rows, uint64_t columns)
{
    return (MooringMatrix){.buffer = buffer, .rows = rows, .columns = columns, .leading = columns, .count = 1};
}

/* Enqueues c = a * b, for a of HEIGHT x WIDTH and b of WIDTH x RANK. */
static int multiply(uint64_t gpu, uint64_t a, uint64_t b, uint64_t c)
{
    MooringBlasCall gemm = {.size = sizeof gemm, .routine = MOORING_BLAS_ROUTINE_GEMM, .alpha = 1};
    gemm.a = matrix(a, HEIGHT, WIDTH);
    gemm.b = matrix(b, WIDTH, RANK);
    gemm.c = matrix(c, HEIGHT, RANK);
    return mooring_blas(gpu, &gemm, 0, NULL);
}

/* All values are small whole numbers, so the result is exact. */
static int compute(uint64_t gpu, int round)
{
    float pixels[HEIGHT][WIDTH], basis[WIDTH][RANK], result[HEIGHT][RANK], taps[3] = {1, round % 50, -2};
    for (int x = 0; x < WIDTH; x++) {
        for (int y = 0; y < HEIGHT; y++) pixels[y][x] = (x * 7 + y * y * 13) % 251;
        for (int r = 0; r < RANK; r++) basis[x][r] = (x * r + x) % 5 - 2;
    }

    uint64_t module, image, blur, blurred, weights, product;
    MooringTextureShape shape = {MOORING_TEXTURE_KIND_TEXTURE2_D, WIDTH, HEIGHT, 1, 1};
    TRY(mooring_module_compile(gpu, "blur.cu", SOURCE, strlen(SOURCE), NULL, &module, NULL));
    TRY(mooring_texture_create(gpu, FLOAT, &shape, NULL, 0, &image, NULL));
    TRY(mooring_texture_write(image, NULL, pixels, sizeof pixels, 0, NULL));
    TRY(mooring_variable_bind(module, "source", image, 0, 0, NULL));
    TRY(mooring_variable_write(module, "taps", FLOAT, 0, taps, 3, 0, NULL));

    TRY(mooring_buffer_allocate(gpu, FLOAT, HEIGHT * WIDTH, 0, 0, &blurred, NULL));
    TRY(mooring_kernel_get(module, "blur", &blur));
    MooringLaunchShape launch = {HEIGHT, 1, 1, WIDTH, 1, 1, 0};
    MooringArgument output = {.kind = MOORING_ARGUMENT_KIND_BUFFER, .value = blurred};
    TRY(mooring_kernel_launch(blur, &launch, &output, 1, 0, NULL));

    TRY(mooring_buffer_allocate(gpu, FLOAT, WIDTH * RANK, 0, 0, &weights, NULL));
    TRY(mooring_buffer_write(weights, 0, basis, sizeof basis, 0, NULL));
    TRY(mooring_buffer_allocate(gpu, FLOAT, HEIGHT * RANK, 0, 0, &product, NULL));
    TRY(multiply(gpu, blurred, weights, product));
    TRY(mooring_buffer_read(product, 0, result, sizeof result, 0, NULL));

    for (int y = 0; y < HEIGHT; y++) {
        for (int r = 0; r < RANK; r++) {
            float expected = 0;
            for (int x = 0; x < WIDTH; x++) {
                float left = pixels[y][x > 0 ? x - 1 : x], right = pixels[y][x + 1 < WIDTH ? x + 1 : x];
                expected += (taps[0] * left + taps[1] * pixels[y][x] + taps[2] * right) * basis[x][r];
            }
            if (result[y][r] != expected) return WRONG_RESULT;
        }
    }
    return MOORING_STATUS_OK;
}

/* Gives 0, or prints what went wrong. */
int run_job(int round)
{
    uint64_t gpu;
    int status = mooring_instance_open(MOORING_DEVICE_DEFAULT, NULL, &gpu);
    if (status == MOORING_STATUS_OK) {
        status = compute(gpu, round);
        mooring_release(gpu); /* and with it everything that `compute` made */
    }
    if (status != MOORING_STATUS_OK) {
        const char *message = "The product is wrong.";
        if (status != WRONG_RESULT) mooring_last_error(&message);
        fprintf(stderr, "%s\n", message);
    }
    return status;
}

int main(void)
{
    if (run_job(4) != 0) return 1;
    puts("The filtered image's product matches the CPU's.");
    return 0;
}
