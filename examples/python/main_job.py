"""A texture, a constant and a matrix product from Python, checked against the same arithmetic on the CPU.

PYTHONPATH=bindings python3 examples/python/main_job.py target/release/libmooring.so
"""

import sys

import mooring

from calls import FLOAT, allocate, check, floats, multiply, open_instance, output, read, upload

SIDE = 16
SOURCE = b"""
__constant__ cudaTextureObject_t source;
__constant__ float gain;

__global__ void transpose(float* output) {
    int row = blockIdx.x, column = threadIdx.x;
    output[row * blockDim.x + column] = gain * tex2D<float>(source, row + 0.5f, column + 0.5f);
}
"""


def gram(gpu: int, pixels: list[float], gain: float) -> list[float]:
    """Gives gain * transpose(pixels) * pixels."""
    module = output(
        lambda out: mooring.mooring_module_compile(gpu, b"transpose.cu", SOURCE, len(SOURCE), None, out, None)
    )
    shape = mooring.MooringTextureShape(mooring.MooringTextureKind.Texture2D, SIDE, SIDE, 1, 1)
    image = output(lambda out: mooring.mooring_texture_create(gpu, FLOAT, shape, None, 0, out, None))
    check(mooring.mooring_texture_write(image, None, floats(pixels), 4 * len(pixels), 0, None))
    check(mooring.mooring_variable_bind(module, b"source", image, 0, 0, None))
    check(mooring.mooring_variable_write(module, b"gain", FLOAT, 0, floats([gain]), 1, 0, None))

    transposed, product = allocate(gpu, len(pixels)), allocate(gpu, len(pixels))
    kernel = output(lambda out: mooring.mooring_kernel_get(module, b"transpose", out))
    argument = mooring.MooringArgument(kind=mooring.MooringArgumentKind.Buffer, value=transposed)
    launch = mooring.MooringLaunchShape(SIDE, 1, 1, SIDE, 1, 1, 0)
    check(mooring.mooring_kernel_launch(kernel, launch, argument, 1, 0, None))

    multiply(gpu, transposed, upload(gpu, pixels), product, SIDE, SIDE, SIDE)
    return read(product, len(pixels))


def main(library: str) -> None:
    mooring.init_lib(library)
    # Small whole numbers, so that the result is exact.
    pixels, gain = [float(i * i % 97) for i in range(SIDE * SIDE)], 3.0
    gpu = open_instance()
    try:
        result = gram(gpu, pixels, gain)
    finally:
        mooring.mooring_release(gpu)  # and with it everything that `gram` made

    columns = [pixels[x::SIDE] for x in range(SIDE)]
    if result != [gain * sum(p * q for p, q in zip(a, b, strict=True)) for a in columns for b in columns]:
        sys.exit("The product is wrong.")
    print("The image's Gram matrix matches the CPU's.")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__))
