namespace Mooring.Cuda.Tests;

public sealed class NumericsLifetimeTests : NumericsTest
{
    [Fact]
    public void EightThreadsOnEightStreamsComputeOnMemoryThatOthersAllocated()
    {
        var jobs = new Job[8];
        using var ready = new Barrier(jobs.Length);
        OnThreads(jobs.Length, thread =>
        {
            jobs[(thread + 1) % jobs.Length] = new Job(Gpu, thread + 1);
            ready.SignalAndWait();
            using CudaStream stream = Gpu.CreateStream();
            for (int round = 0; round < TestHost.Count(20, 2000); round++)
            {
                jobs[thread].Enqueue(stream.Blas, stream.Fft);
                jobs[thread].Check();
            }
        });
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("stalls the library's calls")]
    public void ThreadsThatShareAPlanKeepTheirOwnStreams()
    {
        // The stall comes between giving the plan a stream and running it.
        using var emulator = new Emulator();
        emulator.Stall("cufftExec", 1);
        EightThreadsOnEightStreamsComputeOnMemoryThatOthersAllocated();
    }

    [Fact]
    public void ThreadsThatShareAStreamDoNotShareAPointerMode() => OnThreads(4, thread =>
    {
        using DeviceBuffer<float> x = Gpu.Upload([0f]), step = Gpu.Upload([1f]), size = Gpu.Allocate<float>(1);
        for (int round = 0; round < 300; round++)
        {
            Gpu.Blas.Axpy(thread + 1, step.AsVector(), x.AsVector());
            Gpu.Blas.Asum(x.AsVector(), size.AsVector());
        }

        Assert.Equal([300f * (thread + 1)], size.ToArray());
    });

    [Fact]
    public void OperandsDisposedBehindASlowKernelAreStillThere()
    {
        var (work, job) = (new Work(Gpu), new Job(Gpu, 3));
        job.Enqueue(Gpu.Blas, Gpu.Fft);
        job.Check();
        work.Sleep(100);
        job.Enqueue(Gpu.Blas, Gpu.Fft);
        job.Signal.Dispose();
        using CudaStream other = Gpu.CreateStream();
        using DeviceBuffer<float> successor = Gpu.Allocate<float>(job.Signal.Length, other);
        job.Check();
    }

    [Fact]
    public void AGraphReplaysEveryKindOfCallOnCurrentData()
    {
        var job = new Job(Gpu, 2);
        using CudaGraph graph = Gpu.Record(stream => job.Enqueue(stream.Blas, stream.Fft));
        using CudaStream other = Gpu.CreateStream();
        foreach (int scale in new[] { 5, 7 })
        {
            job.Refill(scale);
            graph.Launch(scale == 5 ? null : other);
            job.Check();
        }
    }

    [Fact]
    public void GraphsReplayAtOnceWithoutSharingAWorkspace()
    {
        Job[] jobs = [.. Enumerable.Range(1, 4).Select(scale => new Job(Gpu, scale))];
        CudaGraph[] graphs = [.. jobs.Select(job => Gpu.Record(stream => job.Enqueue(stream.Blas, stream.Fft)))];
        OnThreads(2 * jobs.Length, thread =>
        {
            using CudaStream stream = Gpu.CreateStream();
            for (int round = 0; round < 10; round++)
            {
                graphs[thread / 2].Launch(stream);
            }
        });
        Assert.All(jobs, job => job.Check());
    }

    [Fact]
    public void AResultForTheHostCannotBeRecorded()
    {
        using DeviceBuffer<float> x = Gpu.Upload(Ramp(4));
        Assert.Contains("cannot be recorded", Assert.ThrowsAny<ArgumentException>(() => Gpu.Record(stream => stream.Blas.Asum(x.AsVector()))).Message);
        Assert.Equal(10, Gpu.Blas.Asum(x.AsVector()));
    }

    [Fact]
    [Isolated]
    [InProcess(InProcessAttribute.Neighbours)]
    public void BlasAndFftComeBackAfterALostContext()
    {
        using CudaStream stream = Gpu.CreateStream();
        var before = new Job(Gpu, 2);
        before.Enqueue(stream.Blas, stream.Fft);
        before.Check();
        Neighbour.DestroyPrimaryContext();

        // The new buffers may have the old ones' addresses.
        var after = new Job(Gpu, 3);
        Assert.Throws<CudaDeviceLostException>(() => stream.Blas.Copy(before.Signal.AsVector(), after.Signal.AsVector()));
        after.Enqueue(stream.Blas, stream.Fft);
        after.Check();
        Assert.Empty(TestHost.OnEmulator ? new Emulator().TakeMisuses() : []);
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("counts the library's calls")]
    public void HandlesAndPlansOutliveInstancesUntilATrim()
    {
        using var emulator = new Emulator();
        Gpu.Dispose();
        for (int round = 1; round <= 10; round++)
        {
            using CudaInstance gpu = CudaInstance.Open();
            var job = new Job(gpu, round);
            job.Enqueue(gpu.Blas, gpu.Fft);
            job.Check();
            gpu.Synchronize();
        }

        Assert.Equal((1L, 2L), (emulator.Calls("cublasCreate"), emulator.Calls("cufftCreate")));
        Gpu.Device.Trim();
        Assert.Empty(emulator.Ledger().Keys.Intersect(["blas-handle", "fft-plan", "memory"]));
    }

    [Fact]
    [Isolated]
    public void HandlesOfDestroyedStreamsServeNewOnes()
    {
        // More streams than the pool keeps, so that some are destroyed.
        const int Streams = 24;
        var job = new Job(Gpu, 2);
        for (int round = 0; round < 2; round++)
        {
            CudaStream[] streams = [.. Enumerable.Range(0, Streams).Select(_ => Gpu.CreateStream())];
            foreach (CudaStream stream in streams)
            {
                job.Enqueue(stream.Blas, stream.Fft);
                job.Check();
            }

            Array.ForEach(streams, stream => stream.Dispose());
            TestHost.Eventually(() => CudaDiagnostics.Snapshot().PendingReleases == 0, "the streams are destroyed");
        }

        if (TestHost.OnEmulator)
        {
            using var emulator = new Emulator();
            Assert.Equal((Streams, 0L), (emulator.Calls("cublasCreate"), emulator.Calls("cublasDestroy")));
        }
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("fails the library's calls")]
    public void AFailureOfEachLibraryCallLeavesTheStreamUsable()
    {
        using var emulator = new Emulator();
        var job = new Job(Gpu, 2);
        foreach (string library in new[] { "cublas", "cufft" })
        {
            for (int nth = 1; ; nth++)
            {
                Gpu.Device.Trim();
                using CudaStream stream = Gpu.CreateStream();
                emulator.Fail(library, nth);
                bool failed = false;
                try
                {
                    job.Enqueue(stream.Blas, stream.Fft);
                    stream.Synchronize();
                }
                catch (CudaDeviceFaultedException error) when (error.Recovered)
                {
                    // A worker ends at a failure whose caller has gone on.
                    Assert.Contains("failed with status", error.Message);
                    Mishaps.Settle(Gpu);
                    (failed, job) = (true, new Job(Gpu, 2));
                }
                catch (CudaException error)
                {
                    Assert.Contains("failed in", error.Message);
                }

                failed |= emulator.Injected.Count > 0;
                emulator.Clear();
                job.Enqueue(stream.Blas, stream.Fft);
                job.Check();
                if (!failed)
                {
                    Assert.InRange(nth, 10, 100);
                    break;
                }
            }
        }

        Assert.Empty(emulator.TakeMisuses());
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("caps the device's memory")]
    public void TemporaryMemoryIsFoundByCollectingOrRefusedWithoutHarm()
    {
        const int Length = 1 << 16, Bytes = 8 * Length;
        using var emulator = new Emulator();
        using DeviceBuffer<ComplexF> signal = Gpu.Upload(Enumerable.Repeat<ComplexF>(1, Length).ToArray());
        emulator.CapMemory(5 * Bytes / 2);
        var hog = new object?[1];
        OnThreads(1, _ => hog[0] = Gpu.Allocate<byte>(Bytes));
        Assert.Throws<CudaOutOfMemoryException>(() => Gpu.Fft.Forward(signal, signal, FftShape.Of1D(Length)));

        hog[0] = null;
        Gpu.Fft.Forward(signal, signal, FftShape.Of1D(Length));
        Assert.Equal<ComplexF>([Length, 0], signal.Slice(0, 2).ToArray());
    }

    [Theory]
    [InlineData("cublasCreate")]
    [InlineData("cufftMakePlan")]
    [InlineData("work:compute")]
    [Isolated]
    [EmulatorOnly("stalls the library's calls")]
    public void AFirstUseAndAWaitForAResultCanBeInterrupted(string stalled)
    {
        using var emulator = new Emulator();
        Gpu.Device.Trim();
        var job = new Job(Gpu, 2);
        using CudaStream stream = Gpu.CreateStream();
        emulator.Stall(stalled, 600_000);
        Exception? thrown = null;
        var caller = new Thread(() => thrown = Assert.ThrowsAny<Exception>(() =>
        {
            job.Enqueue(stream.Blas, stream.Fft);
            stream.Blas.Nrm2(job.Signal.AsVector());
        }));
        caller.Start();
        emulator.UntilWaiting();
        caller.Interrupt();
        Assert.True(caller.Join(120_000), "the interrupt did not get through");
        Assert.IsType<ThreadInterruptedException>(thrown);

        emulator.Clear();
        var next = new Job(Gpu, 3);
        next.Enqueue(stream.Blas, stream.Fft);
        next.Check();
    }

    private static void OnThreads(int count, Action<int> body) =>
        Task.WaitAll([.. Enumerable.Range(0, count).Select(thread => Task.Factory.StartNew(() => body(thread), TaskCreationOptions.LongRunning))]);

    /// <summary>A product, two transforms, a solve and two reductions, whose results all depend on a scale.</summary>
    private sealed class Job
    {
        private const int Side = 16;

        private readonly DeviceBuffer<float> matrix, product, back, solution, sum;
        private readonly DeviceBuffer<ComplexF> spectrum;
        private readonly DeviceBuffer<long> peak;
        private readonly DeviceBuffer<int> status;
        private int scale;

        public Job(CudaInstance gpu, int scale)
        {
            DeviceBuffer<float> Square() => gpu.Allocate<float>(Side * Side);
            (Signal, product, back, solution) = (Square(), Square(), Square(), Square());
            (sum, spectrum, peak, status) = (gpu.Allocate<float>(1), gpu.Allocate<ComplexF>(Side * ((Side / 2) + 1)), gpu.Allocate<long>(1), gpu.Allocate<int>(1));

            // Twice the identity, with its rows reversed.
            matrix = gpu.Upload(Enumerable.Range(0, Side * Side).Select(at => (at / Side) + (at % Side) == Side - 1 ? 2f : 0).ToArray());
            Refill(scale);
        }

        public DeviceBuffer<float> Signal { get; }

        private float[] Values => [.. Ramp(Side * Side).Select(value => scale * value)];

        public void Refill(int newScale)
        {
            scale = newScale;
            Signal.CopyFrom(Values);
        }

        public void Enqueue(Blas blas, Fft fft)
        {
            blas.Gemm(matrix.AsMatrix(Side, Side), Signal.AsMatrix(Side, Side), product.AsMatrix(Side, Side));
            fft.Forward(product, spectrum, FftShape.Of2D(Side, Side));
            fft.Inverse(spectrum, back, FftShape.Of2D(Side, Side));
            blas.Scal(1.0 / (Side * Side), back.AsVector());
            blas.Solve(matrix.AsMatrix(Side, Side), back.AsMatrix(Side, Side), solution.AsMatrix(Side, Side), status.AsVector());
            blas.Iamax(product.AsVector(), peak.AsVector());
            blas.Asum(Signal.AsVector(), sum.AsVector());
        }

        /// <summary>Also clears the results, so that the next check does not see these.</summary>
        public void Check()
        {
            Assert.Equal(Values, solution.ToArray(), 0.01);
            Assert.Equal((Side - 1L, Values.Sum(), 0), (peak.ToArray()[0], sum.ToArray()[0], status.ToArray()[0]));
            Assert.All([product, back, solution, sum], result => result.Clear());
            peak.Clear();
        }
    }
}
