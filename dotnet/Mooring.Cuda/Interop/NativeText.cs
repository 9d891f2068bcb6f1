using System.Runtime.CompilerServices;
using System.Text;

namespace Mooring.Cuda.Interop;

/// <summary>Text as the C ABI has it: UTF-8 that ends in a NUL.</summary>
internal static unsafe class NativeText
{
    [MethodImpl(Jit.Unoptimised)]
    public static byte[] Encode(string text, [CallerArgumentExpression(nameof(text))] string name = "")
    {
        if (Require.NotNull(text, name).IndexOf('\0') >= 0)
        {
            throw Require.Refusal(name, "text", "a NUL character in it");
        }

        byte[] bytes = new byte[Encoding.UTF8.GetByteCount(text) + 1];
        Encoding.UTF8.GetBytes(text, 0, text.Length, bytes, 0);
        return bytes;
    }

    /// <summary><see cref="Encode"/> without allocating, if the text is plain ASCII and fits.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static bool TryEncode(string text, byte* bytes, int capacity)
    {
        if (text.Length >= capacity)
        {
            return false;
        }

        for (int at = 0; at < text.Length; at++)
        {
            if (text[at] is '\0' or > '\x7f')
            {
                return false;
            }

            bytes[at] = (byte)text[at];
        }

        bytes[text.Length] = 0;
        return true;
    }

    /// <summary>Copies text that a call gave out. It lasts only until this thread's next such call.</summary>
    public static string Decode(byte* text)
    {
        int length = 0;
        while (text[length] != 0)
        {
            length++;
        }

        return Encoding.UTF8.GetString(text, length);
    }
}
