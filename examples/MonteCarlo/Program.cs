// Prices a European call by simulation, and checks the price against Black and Scholes's closed form.

using Mooring.Cuda;
using Mooring.Cuda.Algorithms;
using Mooring.Examples;

const double Spot = 100, Strike = 105, Rate = 0.03, Volatility = 0.2, Years = 1;

if (args is not ([] or ["--small"]))
{
    Console.Error.WriteLine("usage: MonteCarlo [--small]");
    return 2;
}

try
{
    using CudaInstance gpu = CudaInstance.Open(ExampleDevice.Choose());
    using DeviceBuffer<float> paths = gpu.AllocateUninitialized<float>(args is [] && !gpu.Device.IsEmulator ? 100_000_000 : 100_000);
    double spread = Volatility * Math.Sqrt(Years), drift = (Rate * Years) - (spread * spread / 2), discount = Math.Exp(-Rate * Years);

    // Each normal number becomes the payoff of one path.
    paths.FillNormal(seed: 2026);
    paths.Map(paths, new DeviceExpression("fmaxf(spot * expf(drift + spread * x) - strike, 0)")
        .With("spot", (float)Spot).With("strike", (float)Strike).With("drift", (float)drift).With("spread", (float)spread));
    (double mean, double variance) = paths.MeanAndVariance();
    (double price, double error) = (discount * mean, discount * Math.Sqrt(variance / paths.Length));

    double distance = (Math.Log(Spot / Strike) + drift) / spread;
    double exact = (Spot * Normal(distance + spread)) - (Strike * discount * Normal(distance));
    Console.WriteLine($"{paths.Length} paths on {gpu.Device.Name} give {price:F4} ± {error:F4}. The closed form gives {exact:F4}.");
    return Math.Abs(price - exact) < 4 * error ? 0 : 1;
}
catch (CudaException error)
{
    Console.Error.WriteLine(error.Message);
    return 2;
}

// The normal distribution function, by its series x + x³/3 + x⁵/15 + …
static double Normal(double x)
{
    double term = x, sum = x;
    for (int odd = 3; odd < 200; odd += 2)
    {
        term *= x * x / odd;
        sum += term;
    }

    return 0.5 + (sum * Math.Exp(-x * x / 2) / Math.Sqrt(2 * Math.PI));
}
