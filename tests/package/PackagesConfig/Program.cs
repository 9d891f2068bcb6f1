using System;
using Mooring.Cuda;

internal static class Program
{
    private static void Main()
    {
        using (CudaInstance gpu = CudaInstance.Open())
        {
            Console.Write(string.Join(" ", gpu.Upload(new[] { 3, 1, 4 }).ToArray()));
        }
    }
}
