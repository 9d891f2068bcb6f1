// Vectors, matrices and transforms.

const int TILE = 16;

extern "C" __global__ void saxpy(float a, const float* x, float* y, size_t quads)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < quads; i += gridDim.x * blockDim.x) {
        const float4 u = __ldg(reinterpret_cast<const float4*>(x) + i);
        float4& v = reinterpret_cast<float4*>(y)[i];
        v = make_float4(a * u.x + v.x, a * u.y + v.y, a * u.z + v.z, a * u.w + v.w);
    }
}

__global__ void transpose(const float* matrix, float* result, int rows, int columns)
{
    __shared__ float tile[TILE][TILE + 1];
    int row = blockIdx.y * TILE + threadIdx.y, column = blockIdx.x * TILE + threadIdx.x;
    if (row < rows && column < columns) tile[threadIdx.y][threadIdx.x] = matrix[row * columns + column];
    __syncthreads();
    row = blockIdx.y * TILE + threadIdx.x, column = blockIdx.x * TILE + threadIdx.y;
    if (row < rows && column < columns) result[column * rows + row] = tile[threadIdx.x][threadIdx.y];
}

__global__ void __launch_bounds__(TILE * TILE) multiply(const float* a, const float* b, float* c, int m, int n, int k)
{
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < k; start += TILE) {
        left[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
        right[y][x] = column < n && start + y < k ? b[(start + y) * n + column] : 0;
        __syncthreads();
        for (int i = 0; i < TILE; i++) sum += left[y][i] * right[i][x];
        __syncthreads();
    }
    if (row < m && column < n) c[row * n + column] = sum;
}

__global__ void quantized_product(const int* matrix, const int* vector, int* result, int words)
{
    int sum = 0;
    for (int i = 0; i < words; i++) sum = __dp4a(matrix[threadIdx.x * words + i], vector[i], sum);
    result[threadIdx.x] = sum;
}

__global__ void sparse_product(const int* starts, const int* columns, const double* entries, const double* x, double* y)
{
    double sum = 0;
    for (int i = starts[threadIdx.x]; i < starts[threadIdx.x + 1]; i++) sum += entries[i] * x[columns[i]];
    y[threadIdx.x] = sum;
}

// Each thread solves -x[i-1] + 4 x[i] - x[i+1] = d[i] for its own d, in place.
__global__ void tridiagonal(double* systems, int size)
{
    double upper[64], *d = systems + threadIdx.x * size;
    for (int i = 0; i < size; i++) {
        const double pivot = 4 + (i ? upper[i - 1] : 0);
        upper[i] = -1 / pivot;
        d[i] = (d[i] + (i ? d[i - 1] : 0)) / pivot;
    }
    for (int i = size - 2; i >= 0; i--) d[i] -= upper[i] * d[i + 1];
}

// 128 complex values for each block of 64 threads.
__global__ void fourier(float* signals)
{
    __shared__ float2 work[128];
    float2* signal = reinterpret_cast<float2*>(signals) + blockIdx.x * 128;
    for (int i = threadIdx.x; i < 128; i += 64) work[__brev(i) >> 25] = signal[i];
    for (int half = 1; half < 128; half *= 2) {
        __syncthreads();
        const int k = threadIdx.x % half, at = threadIdx.x / half * 2 * half + k;
        float sine, cosine;
        sincospif(-float(k) / half, &sine, &cosine);
        const float2 a = work[at], b = work[at + half];
        const float2 turned = {b.x * cosine - b.y * sine, b.x * sine + b.y * cosine};
        work[at] = {a.x + turned.x, a.y + turned.y};
        work[at + half] = {a.x - turned.x, a.y - turned.y};
    }
    __syncthreads();
    for (int i = threadIdx.x; i < 128; i += 64) signal[i] = work[i];
}
