namespace Mooring.Cuda.Tests;

/// <summary>What the host does after a launch must not reach the launch while it waits in its stream.</summary>
public sealed class QueuedLaunchTests : InstanceTest
{
    [Fact]
    public void WhatALaunchUsesMayBeDisposedRightAfterIt()
    {
        var work = new Work(Gpu);
        var job = new MainJob(Gpu, 11);
        CudaStream stream = Gpu.CreateStream();
        DeviceBuffer<int> input = Gpu.Upload(Work.Ramp(500));
        DeviceBuffer<int> output = Gpu.Allocate<int>(500);
        work.Module.SetConstant("offset", 7);
        work.Sleep(100);
        work.Sleep(300, stream);
        job.Enqueue();
        work.Add(output, input, 1, stream);
        Assert.All<IDisposable>([job.Image, input, stream], resource => resource.Dispose());
        job.Module.Unload();
        work.Module.Unload();

        // These take over the memory and the loaded code, and give them other values.
        Gpu.Upload(new int[500]);
        new Work(Gpu).Module.SetConstant("offset", 500);
        _ = new MainJob(Gpu, 12);
        job.Check();
        Assert.Equal(Work.Ramp(500, 8), output.ToArray());
    }

    [Fact]
    public void ABufferBehindAHiddenAddressLivesThroughTheLaunchThatNamesIt()
    {
        var work = new Work(Gpu);
        CudaStream stream = Gpu.CreateStream();
        DeviceBuffer<int> hidden = Gpu.Upload(Work.Ramp(32, 9));
        DeviceBuffer<int> output = Gpu.Allocate<int>(32);
        work.Sleep(100, stream);
        work.Module.GetKernel("copy_hidden").Launch(stream, new LaunchShape(1, 32), output, KernelArg.Of(new Hidden { Input = hidden.Address }), KernelArg.Uses(hidden));
        hidden.Dispose();

        Gpu.Upload(new int[32]);
        Assert.Equal(Work.Ramp(32, 9), output.ToArray());
    }

    [Fact]
    public void EachLaunchSeesTheConstantsThatItWasEnqueuedWith()
    {
        var work = new Work(Gpu);
        CudaStream[] streams = [Gpu.CreateStream(), Gpu.CreateStream(), Gpu.CreateStream()];
        DeviceBuffer<int>[] outputs = [.. Enumerable.Range(0, 9).Select(_ => Gpu.Allocate<int>(4))];
        work.Sleep(100, streams[0]);
        for (int i = 0; i < outputs.Length; i++)
        {
            work.Module.SetConstant("offset", i);
            work.Add(outputs[i], outputs[i], 0, streams[i % streams.Length]);
        }

        Assert.Equal(Work.Ramp(9), outputs.Select(output => output.ToArray()[3]));
    }

    [Fact]
    public void EachLaunchSeesTheTextureThatWasBoundWhenItWasEnqueued()
    {
        CudaModule module = Gpu.Compile("texture<float, 2> source; __global__ void fetch(float* output) { *output = tex2D(source, 0.5f, 0.5f); }");
        CudaStream[] streams = [Gpu.CreateStream(), Gpu.CreateStream()];
        Texture<float>[] textures = [.. Enumerable.Range(0, 4).Select(i => Gpu.CreateTexture(new float[] { i }, TextureShape.Of2D(1, 1)))];
        DeviceBuffer<float> output = Gpu.Allocate<float>(4);
        new Work(Gpu).Sleep(100, streams[0]);
        for (int i = 0; i < textures.Length; i++)
        {
            module.BindTexture("source", textures[i]);
            textures[i].Dispose();
            module.GetKernel("fetch").Launch(streams[i % 2], new LaunchShape(1, 1), output.Slice(i, 1));
        }

        Assert.Equal([0f, 1, 2, 3], output.ToArray());
    }

    private struct Hidden
    {
        public ulong Input;
    }
}
