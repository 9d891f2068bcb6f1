// Physics, rendering and the maths library.

__device__ float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ float3 operator*(float3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// A body is x, y, z and its mass. There are as many as threads.
__global__ void gravity(const float* bodies, float* accelerations)
{
    extern __shared__ float4 tile[];
    const float4* all = reinterpret_cast<const float4*>(bodies);
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const float3 here = {all[i].x, all[i].y, all[i].z};
    float3 sum = {};
    for (int block = 0; block < gridDim.x; block++) {
        tile[threadIdx.x] = all[block * blockDim.x + threadIdx.x];
        __syncthreads();
        for (int j = 0; j < blockDim.x; j++) {
            const float3 away = here - make_float3(tile[j].x, tile[j].y, tile[j].z);
            const float inverse = rsqrtf(dot(away, away) + 0.1f);
            sum = sum - away * (tile[j].w * inverse * inverse * inverse);
        }
        __syncthreads();
    }
    reinterpret_cast<float3*>(accelerations)[i] = sum;
}

// The distance from the eye to a ball in front of a wall.
__global__ void march(float* depths, int size)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= size || y >= size) return;
    float3 ray = {(x + 0.5f) / size - 0.5f, (y + 0.5f) / size - 0.5f, 1};
    ray = ray * rnorm3df(ray.x, ray.y, ray.z);
    float travelled = 0;
    for (int step = 0; step < 2000; step++) {
        const float3 point = ray * travelled, from_ball = point - make_float3(0, 0, 3);
        const float clearance = fminf(sqrtf(dot(from_ball, from_ball)) - 1, 6 - point.z);
        if (clearance < 1e-5f) break;
        travelled += clearance;
    }
    depths[y * size + x] = travelled;
}

// The intrinsics forbid fused operations, so every count is exact.
__global__ void mandelbrot(int* counts)
{
    const double real = threadIdx.x / 16.0 - 2, imaginary = blockIdx.x / 16.0 - 1;
    double x = 0, y = 0;
    int count = 0;
    for (; count < 100 && __dadd_rn(__dmul_rn(x, x), __dmul_rn(y, y)) <= 4; count++) {
        const double next = __dadd_rn(__dsub_rn(__dmul_rn(x, x), __dmul_rn(y, y)), real);
        y = __dadd_rn(__dmul_rn(2 * x, y), imaginary);
        x = next;
    }
    counts[blockIdx.x * blockDim.x + threadIdx.x] = count;
}

__global__ void price_calls(const float* spots, float* prices, float strike, float rate, float volatility, float years)
{
    const float spot = spots[threadIdx.x], spread = volatility * sqrtf(years);
    const float d = (logf(spot / strike) + rate * years) / spread + spread / 2;
    prices[threadIdx.x] = spot * normcdff(d) - strike * expf(-rate * years) * 0.5f * erfcf((spread - d) / sqrtf(2.0f));
}

__global__ void throw_darts(unsigned* hits, unsigned long long seed, int throws)
{
    unsigned long long state = seed + blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = 0; i < throws; i++) {
        state = state * 6364136223846793005ull + 1442695040888963407ull;
        const unsigned x = state >> 49, y = state >> 34 & 0x7fff;
        if (x * x + y * y < 1u << 30) atomicAdd(hits, 1);
    }
}

struct World {
    unsigned char bounces;
    double gravity;
    float step;
    short steps;
};

// A particle is its height and its speed.
__global__ void fall(double* particles, World world)
{
    double2 p = reinterpret_cast<double2*>(particles)[threadIdx.x];
    for (short i = 0; i < world.steps; i++) {
        p.y -= world.gravity * world.step;
        p.x += p.y * world.step;
        if (world.bounces && p.x < 0) p = {fabs(p.x), copysign(p.y, 1.0)};
    }
    reinterpret_cast<double2*>(particles)[threadIdx.x] = p;
}

// Adds each point to its nearest centre's sum and count.
__global__ void cluster(const float* points, const float* centres, int count, float* totals)
{
    const float point = points[blockIdx.x * blockDim.x + threadIdx.x];
    int nearest = 0;
    for (int i = 1; i < count; i++)
        if (fabsf(point - centres[i]) < fabsf(point - centres[nearest])) nearest = i;
    atomicAdd(&totals[2 * nearest], point);
    atomicAdd(&totals[2 * nearest + 1], 1.0f);
}

// For x between 0 and 1.
template <typename T>
__device__ void tabulate(const T* inputs, T* results)
{
    const T x = inputs[threadIdx.x], big = x * 64, third = T(1) / 3;
    const T row[] = {sin(big),   cos(big),       tan(x),        asin(x),      acos(x),         atan(big),
                     sinh(x),    cosh(x),        tanh(x),       exp(x),       exp2(x),         expm1(x),
                     log(big),   log2(big),      log10(big),    log1p(x),     pow(big, third), cbrt(big),
                     sqrt(big),  rsqrt(x + 1),   hypot(x, big), erf(x),       floor(big),      ceil(big),
                     round(big), rint(big),      trunc(-big),   ldexp(x, 3),  fmod(big, T(3)), atan2(x, 1 - big),
                     asinh(big), tgamma(x + 1) / tgamma(x + 2)};
    for (int i = 0; i < 32; i++) results[threadIdx.x * 32 + i] = row[i];
}

__global__ void float_library(const float* inputs, float* results) { tabulate(inputs, results); }

__global__ void double_library(const double* inputs, double* results) { tabulate(inputs, results); }

// Huge angles take the library's slow path, with its table and its 128-bit arithmetic.
__global__ void huge_angles(const double* angles, double* results)
{
    sincos(angles[threadIdx.x], &results[2 * threadIdx.x], &results[2 * threadIdx.x + 1]);
}
