using System.Threading.Channels;
using Mooring.Cuda;
using Mooring.Cuda.Algorithms;

namespace Mooring.Examples;

/// <summary>A vector's place in the index, and its dot product with a query.</summary>
internal readonly record struct Match(int Index, float Score);

/// <summary>Exact top-10 search by dot product. Any number of requests may be under way, and four run at a time.</summary>
internal sealed class SearchIndex : IDisposable
{
    public const int Top = 10;

    private const int Streams = 4;

    private readonly CudaInstance gpu;
    private readonly DeviceMatrix<Float16> vectors;
    private readonly Channel<Lane> idleLanes = Channel.CreateUnbounded<Lane>();

    public SearchIndex(CudaDevice device, Float16[] embeddings, int dimensions)
    {
        gpu = CudaInstance.Open(device);
        int count = embeddings.Length / dimensions;
        vectors = gpu.Upload(embeddings).AsMatrix(count, dimensions);
        for (int lane = 0; lane < Streams; lane++)
        {
            idleLanes.Writer.TryWrite(new Lane(
                gpu.CreateStream(),
                Query: gpu.Allocate<Float16>(dimensions),
                Scores: gpu.Allocate<float>(count),
                Best: gpu.Allocate<float>(Top),
                Indices: gpu.Allocate<int>(Top)));
        }
    }

    /// <summary>The best matches, best first.</summary>
    public async Task<Match[]> SearchAsync(Float16[] query, CancellationToken cancellation)
    {
        Lane lane = await idleLanes.Reader.ReadAsync(cancellation);
        try
        {
            var (stream, column, scores, best, indices) = lane;
            await column.CopyFromAsync(query, stream, cancellation);

            // The inputs are halves, and the sums and the scores are floats.
            stream.Blas.Gemm(vectors, column.AsMatrix(vectors.Columns, 1), scores.AsMatrix(vectors.Rows, 1));
            scores.TopK(best, indices, stream);
            (Task<int[]> places, Task<float[]> products) = (indices.ToArrayAsync(stream, cancellation), best.ToArrayAsync(stream, cancellation));
            await Task.WhenAll(places, products);
            return [.. places.Result.Zip(products.Result, (index, score) => new Match(index, score))];
        }
        finally
        {
            // A cancelled request's work may still be running. The next request's follows it on the same stream.
            idleLanes.Writer.TryWrite(lane);
        }
    }

    /// <summary>Closing the instance releases the vectors, the lanes and the kernels.</summary>
    public void Dispose() => gpu.Dispose();

    /// <summary>What one request needs to itself.</summary>
    private sealed record Lane(CudaStream Stream, DeviceBuffer<Float16> Query, DeviceBuffer<float> Scores, DeviceBuffer<float> Best, DeviceBuffer<int> Indices);
}
