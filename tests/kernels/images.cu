// Filters and stencils.

__constant__ float taps[25];

__device__ int clamped(int value, int size) { return min(max(value, 0), size - 1); }

template <typename T>
__device__ T pixel(const T* image, int x, int y, int width, int height)
{
    return image[clamped(y, height) * width + clamped(x, width)];
}

#define PIXEL_OR_RETURN(x, y)                            \
    const int x = blockIdx.x * blockDim.x + threadIdx.x; \
    const int y = blockIdx.y * blockDim.y + threadIdx.y; \
    if (x >= width || y >= height) return

__global__ void convolve(const float* __restrict__ image, float* result, int width, int height)
{
    PIXEL_OR_RETURN(x, y);
    float sum = 0;
    for (int j = -2; j <= 2; j++)
        for (int i = -2; i <= 2; i++) sum += taps[(j + 2) * 5 + i + 2] * pixel(image, x + i, y + j, width, height);
    result[y * width + x] = sum;
}

// One block for each row, which it stages with its halo.
__global__ void convolve_rows(const float* image, float* result, int width, int radius)
{
    extern __shared__ float row[];
    for (int i = threadIdx.x; i < width + 2 * radius; i += blockDim.x)
        row[i] = image[blockIdx.x * width + clamped(i - radius, width)];
    __syncthreads();
    for (int x = threadIdx.x; x < width; x += blockDim.x) {
        float sum = 0;
        for (int i = 0; i <= 2 * radius; i++) sum += taps[i] * row[x + i];
        result[blockIdx.x * width + x] = sum;
    }
}

__global__ void sobel(const unsigned char* image, unsigned char* edges, int width, int height)
{
    PIXEL_OR_RETURN(x, y);
    short across = 0, down = 0;
    for (int k = -1; k <= 1; k++) {
        const short weight = k == 0 ? 2 : 1;
        across += weight * (pixel(image, x + 1, y + k, width, height) - pixel(image, x - 1, y + k, width, height));
        down += weight * (pixel(image, x + k, y + 1, width, height) - pixel(image, x + k, y - 1, width, height));
    }
    edges[y * width + x] = min((abs(across) + abs(down)) / 3, 255);
}

__global__ void median(const unsigned short* image, unsigned short* result, int width, int height)
{
    PIXEL_OR_RETURN(x, y);
    unsigned short window[9];
    for (int n = 0; n < 9; n++) {
        const unsigned short value = pixel(image, x + n % 3 - 1, y + n / 3 - 1, width, height);
        int at = n;
        for (; at > 0 && window[at - 1] > value; at--) window[at] = window[at - 1];
        window[at] = value;
    }
    result[y * width + x] = window[4];
}

__global__ void bilateral(const float* image, float* result, int width, int height)
{
    PIXEL_OR_RETURN(x, y);
    float sum = 0, total = 0;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++) {
            const float value = pixel(image, x + i, y + j, width, height), step = value - image[y * width + x];
            const float weight = expf(-0.5f * (i * i + j * j) - 8 * step * step);
            sum += weight * value;
            total += weight;
        }
    result[y * width + x] = sum / total;
}

__global__ void premultiply(unsigned* image, int count)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    uchar4& p = reinterpret_cast<uchar4*>(image)[i];
    p = make_uchar4(p.z * p.w / 255, p.y * p.w / 255, p.x * p.w / 255, p.w);
}

__global__ void enlarge(cudaTextureObject_t image, float* result, int width, int height)
{
    PIXEL_OR_RETURN(x, y);
    result[y * width + x] = tex2D<float>(image, (x + 0.5f) / 2, (y + 0.5f) / 2);
}

__global__ void life(const unsigned char* cells, unsigned char* next, int width, int height)
{
    PIXEL_OR_RETURN(x, y);
    int around = 0;
    for (int j = height - 1; j <= height + 1; j++)
        for (int i = width - 1; i <= width + 1; i++) around += cells[(y + j) % height * width + (x + i) % width];
    next[y * width + x] = around == 3 || (around == 4 && cells[y * width + x]);
}

__global__ void heat(const double* now, double* next, int size, double rate)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (min(x, min(y, z)) < 1 || max(x, max(y, z)) >= size - 1) return;
    const size_t plane = size_t(size) * size, at = z * plane + y * size + x;
    const double* u = now + at;
    next[at] = *u + rate * (u[-1] + u[1] + u[-size] + u[size] + *(u - plane) + u[plane] - 6 * *u);
}
