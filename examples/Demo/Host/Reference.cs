using Mooring.Examples;

namespace Demo.Host;

/// <summary>The plug-in's job in plain C# and double precision.</summary>
internal static class Reference
{
    public static double[] Filter(GreyImage image, float[] taps)
    {
        double Pixel(int x, int y) =>
            image.Pixels[(Math.Max(0, Math.Min(image.Height - 1, y)) * image.Width) + Math.Max(0, Math.Min(image.Width - 1, x))];

        // The samples that the kernel takes, with a margin of one all round.
        int stride = image.Width + 2;
        double[] samples = new double[stride * (image.Height + 2)];
        for (int i = 0; i < samples.Length; i++)
        {
            (int x, int y) = ((i % stride) - 1, (i / stride) - 1);
            samples[i] = ((9 * Pixel(x, y)) + (3 * Pixel(x + 1, y)) + (3 * Pixel(x, y + 1)) + Pixel(x + 1, y + 1)) / 16;
        }

        double[] filtered = new double[image.Pixels.Length];
        for (int i = 0; i < filtered.Length; i++)
        {
            int corner = (i / image.Width * stride) + (i % image.Width);
            for (int tap = 0; tap < 9; tap++)
            {
                filtered[i] += taps[tap] * samples[corner + (tap / 3 * stride) + (tap % 3)];
            }
        }

        return filtered;
    }

    public static double[] Project(double[] image, int width, float[] basis)
    {
        int rank = basis.Length / width;
        double[] projected = new double[image.Length];
        for (int row = 0; row < image.Length; row += width)
        {
            double[] coefficients = new double[rank];
            for (int x = 0; x < width; x++)
            {
                for (int k = 0; k < rank; k++)
                {
                    coefficients[k] += image[row + x] * basis[(x * rank) + k];
                }
            }

            for (int x = 0; x < width; x++)
            {
                double sum = 0;
                for (int k = 0; k < rank; k++)
                {
                    sum += coefficients[k] * basis[(x * rank) + k];
                }

                projected[row + x] = sum;
            }
        }

        return projected;
    }

    /// <summary>The largest difference, which is NaN if any value is.</summary>
    public static double Error(double[] expected, float[] actual)
    {
        double largest = 0;
        for (int i = 0; i < expected.Length; i++)
        {
            largest = Math.Max(largest, Math.Abs(expected[i] - actual[i]));
        }

        return largest;
    }
}
