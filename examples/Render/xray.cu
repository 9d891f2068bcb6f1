#include <cuda_runtime.h>
#include <stdint.h>

texture<uint16_t, 3, cudaReadModeNormalizedFloat> volume;

/// Sends a ray through the volume for each pixel of a square frame, from a camera that is turned by `angle` around the long axis.
__global__ void project(cudaSurfaceObject_t frame, int side, float angle, int steps) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= side || y >= side) return;

    float across = (x + 0.5f) / side - 0.5f, c = cosf(angle), s = sinf(angle), absorbed = 0;
    for (int step = 0; step < steps; step++) {
        float along = (step + 0.5f) / steps - 0.5f;
        float value = tex3D(volume, 0.5f + across * c - along * s, 0.5f + across * s + along * c, (y + 0.5f) / side);
        absorbed += value * value * value / steps;
    }
    unsigned char grey = (unsigned char)(255 * (1 - expf(-5 * absorbed)) + 0.5f);
    surf2Dwrite(make_uchar4(grey, grey, grey, 255), frame, x * sizeof(uchar4), y);
}
