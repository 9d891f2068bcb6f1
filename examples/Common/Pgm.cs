namespace Mooring.Examples;

/// <summary>A grey image, row by row, with values from 0 to 1.</summary>
internal sealed class GreyImage(int width, int height, float[] pixels)
{
    public int Width { get; } = width;

    public int Height { get; } = height;

    public float[] Pixels { get; } = pixels;
}

/// <summary>Reads binary (P5) and plain (P2) PGM images of 8 or 16 bits.</summary>
internal sealed class Pgm
{
    private readonly byte[] bytes;
    private readonly string name;
    private int position = 2;

    private Pgm(byte[] bytes, string name) => (this.bytes, this.name) = (bytes, name);

    /// <exception cref="InvalidDataException">The file is not a whole PGM image.</exception>
    public static GreyImage Read(string path) => Parse(File.ReadAllBytes(path), path);

    public static GreyImage Parse(byte[] bytes, string name) => new Pgm(bytes, name).Parse();

    private static bool IsSpace(byte value) => value is (>= 9 and <= 13) or 32;

    private GreyImage Parse()
    {
        if (bytes.Length < 2 || bytes[0] != 'P' || (bytes[1] != '5' && bytes[1] != '2'))
        {
            throw Malformed("it does not start with P5 or P2");
        }

        int width = Number("the width", 1, 65_536);
        int height = Number("the height", 1, 65_536);
        int white = Number("the largest grey value", 1, 65_535);
        bool plain = bytes[1] == '2';
        int size = plain || white > 255 ? 2 : 1;

        // The file's length bounds the allocation, whatever the header claims.
        long needed = ((long)width * height * size) + (plain ? 0 : 1);
        if (needed > bytes.Length - position)
        {
            throw Malformed($"{width} x {height} pixels need {needed} bytes after the header, and it has {bytes.Length - position}");
        }

        float[] pixels = new float[width * height];
        for (int i = 0; i < pixels.Length; i++)
        {
            int at = position + 1 + (i * size);
            int value = plain ? Number("a pixel", 0, white) : size == 1 ? bytes[at] : (bytes[at] << 8) | bytes[at + 1];
            pixels[i] = value <= white ? (float)value / white : throw Malformed($"a pixel is {value}, above the largest grey value, {white}");
        }

        return new GreyImage(width, height, pixels);
    }

    private int Number(string what, int least, int most)
    {
        for (bool comment = false; position < bytes.Length && (comment || bytes[position] == '#' || IsSpace(bytes[position])); position++)
        {
            comment = bytes[position] == '#' || (comment && bytes[position] is not (10 or 13));
        }

        int start = position;
        int value = 0;
        for (; position < bytes.Length && bytes[position] is >= 48 and <= 57 && value <= most; position++)
        {
            value = (value * 10) + bytes[position] - '0';
        }

        bool ended = position == bytes.Length || IsSpace(bytes[position]) || bytes[position] == '#';
        return position > start && ended && value >= least && value <= most ? value : throw Malformed($"{what}, at byte {start}, must be a number from {least} to {most}");
    }

    private InvalidDataException Malformed(string cause) => new($"{name} is not a valid PGM image: {cause}.");
}
