using Mooring.Cuda.Algorithms;

namespace Mooring.Cuda.Tests.Algorithms;

/// <summary>A caller's race: another stream overwrites the input between two of an algorithm's steps.</summary>
public sealed class ChangingInputTests
{
    [Theory]
    [InlineData("Sort")]
    [InlineData("SortPairs")]
    [InlineData("TopK")]
    [InlineData("BottomK")]
    [InlineData("SelectFlagged")]
    [InlineData("Histogram")]
    [Exclusive]
    [EmulatorOnly("stalls work")]
    public void TheWorkEndsAndWritesOnlyItsOutputs(string algorithm)
    {
        Skip.Unless(Trial.IsMainRun, "one run is enough");
        using var trial = new Trial(isChecked: false);
        using var emulator = new Emulator();
        using CudaStream other = trial.Gpu.CreateStream();

        // The sort and the selection have a whole tile and a part of one.
        foreach (int length in trial.Fenced(8300))
        {
            DeviceBuffer<short> input = trial.Room<short>(length), output = trial.Room<short>(100), later = trial.Place(trial.Random.Wild<short>(length));
            (DeviceBuffer<int> indices, DeviceBuffer<int> values) = (trial.Room<int>(100), trial.Room<int>(length));
            DeviceBuffer<long> count = trial.Room<long>(1);
            Action enqueue = algorithm switch
            {
                "Sort" => () => input.Sort(),
                "SortPairs" => () => input.Sort(values),
                "TopK" => () => input.TopK(output, indices),
                "BottomK" => () => input.BottomK(output, indices),
                "SelectFlagged" => () => input.SelectFlagged(input, output, count),
                _ => () => input.Histogram(indices, -1000, 1000),
            };

            // A load would wait for the stalled step.
            later.ConvertTo(input, other);
            other.Synchronize();
            enqueue();

            int step = 1;
            while (Overwrites(step))
            {
                step++;
            }

            Assert.True(step > 2, "the input changed after a step");

            bool Overwrites(int beforeStep)
            {
                input.Clear();
                trial.Gpu.Synchronize();
                emulator.Stall("work:compute", 60_000, beforeStep);
                enqueue();
                Task done = trial.Gpu.SynchronizeAsync();
                TestHost.Eventually(() => emulator.Waiting > 0 || done.IsCompleted, "the work stalls or ends");
                bool isStalled = !done.IsCompleted;
                if (isStalled)
                {
                    later.ConvertTo(input, other);
                    other.Synchronize();
                }

                emulator.Clear();
                done.GetAwaiter().GetResult();
                return isStalled;
            }
        }
    }
}
