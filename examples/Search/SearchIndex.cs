using System.Threading.Channels;
using Mooring.Cuda;

namespace Mooring.Examples;

/// <summary>A vector's place in the index, and its dot product with a query.</summary>
internal readonly record struct Match(int Index, float Score);

/// <summary>Exact top-10 search by dot product. Any number of requests may be under way, and four run at a time.</summary>
internal sealed class SearchIndex : IDisposable
{
    public const int Top = 10;

    private const int Streams = 4;

    // Each pass leaves the best of every thread's share. The host picks from what the last pass leaves.
    private const int FirstPassThreads = 4096;
    private const int LastPassThreads = 128;

    private const string Source = """
        struct Match { int index; float score; };

        __device__ Match read(const float* scores, int i) { return {i, scores[i]}; }
        __device__ Match read(const Match* matches, int i) { return matches[i]; }

        template <typename Input>
        __device__ void keep_best(const Input* input, int count, Match* output, int threads) {
            int thread = blockIdx.x * blockDim.x + threadIdx.x;
            if (thread >= threads) return;
            Match best[TOP];
            for (Match& match : best) match = {-1, -INFINITY};
            for (long long i = thread; i < count; i += threads) {
                Match next = read(input, i);
                if (!(next.score > best[TOP - 1].score)) continue;
                for (Match& match : best) {
                    if (next.score > match.score) { Match worse = match; match = next; next = worse; }
                }
            }
            for (int rank = 0; rank < TOP; rank++) output[rank * threads + thread] = best[rank];
        }

        __global__ void first_pass(const float* scores, int count, Match* output, int threads) {
            keep_best(scores, count, output, threads);
        }

        __global__ void last_pass(const Match* matches, int count, Match* output, int threads) {
            keep_best(matches, count, output, threads);
        }
        """;

    private readonly CudaInstance gpu;
    private readonly DeviceMatrix<Float16> vectors;
    private readonly Kernel firstPass;
    private readonly Kernel lastPass;
    private readonly Channel<Lane> idleLanes = Channel.CreateUnbounded<Lane>();

    public SearchIndex(CudaDevice device, Float16[] embeddings, int dimensions)
    {
        gpu = CudaInstance.Open(device);
        int count = embeddings.Length / dimensions;
        vectors = gpu.Upload(embeddings).AsMatrix(count, dimensions);
        using CudaModule module = gpu.Compile($"#include <math.h>\n#define TOP {Top}\n{Source}");
        (firstPass, lastPass) = (module.GetKernel("first_pass"), module.GetKernel("last_pass"));
        for (int lane = 0; lane < Streams; lane++)
        {
            idleLanes.Writer.TryWrite(new Lane(
                gpu.CreateStream(),
                Query: gpu.Allocate<Float16>(dimensions),
                Scores: gpu.Allocate<float>(count),
                Candidates: gpu.Allocate<Match>(Top * Math.Clamp(count / Top, 1, FirstPassThreads)),
                Finalists: gpu.Allocate<Match>(Top * LastPassThreads)));
        }
    }

    /// <summary>The best matches, best first.</summary>
    public async Task<Match[]> SearchAsync(Float16[] query, CancellationToken cancellation)
    {
        Lane lane = await idleLanes.Reader.ReadAsync(cancellation);
        try
        {
            var (stream, column, scores, candidates, finalists) = lane;
            await column.CopyFromAsync(query, stream, cancellation);

            // The inputs are halves, and the sums and the scores are floats.
            stream.Blas.Gemm(vectors, column.AsMatrix(vectors.Columns, 1), scores.AsMatrix(vectors.Rows, 1));
            Launch(firstPass, stream, scores, candidates);
            Launch(lastPass, stream, candidates, finalists);
            Match[] matches = await finalists.ToArrayAsync(stream, cancellation);
            return [.. matches.Where(match => match.Index >= 0).OrderByDescending(match => match.Score).Take(Top)];
        }
        finally
        {
            // A cancelled request's work may still be running. The next request's follows it on the same stream.
            idleLanes.Writer.TryWrite(lane);
        }
    }

    /// <summary>Closing the instance releases the vectors, the lanes and the kernels.</summary>
    public void Dispose() => gpu.Dispose();

    private static void Launch<T>(Kernel pass, CudaStream stream, DeviceBuffer<T> input, DeviceBuffer<Match> output)
        where T : unmanaged => pass.Launch(stream, LaunchShape.Cover(output.Length / Top), input, input.Length, output, output.Length / Top);

    /// <summary>What one request needs to itself.</summary>
    private sealed record Lane(CudaStream Stream, DeviceBuffer<Float16> Query, DeviceBuffer<float> Scores, DeviceBuffer<Match> Candidates, DeviceBuffer<Match> Finalists);
}
