texture<float, 2, cudaReadModeElementType> photograph;
__constant__ float taps[9];

// An edit of filter.cu that has gone wrong. It moves the image up by a row, but y is unsigned, so the top row
// goes to row 4,294,967,295.
__global__ void filter(float* output, int width, int height)
{
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    size_t row = y - 1;
    output[row * width + x] = taps[4] * tex2D(photograph, x + 0.75f, y + 0.75f);
}
