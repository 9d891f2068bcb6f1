// As much of Unity as the sample names.
using System;
using System.Runtime.InteropServices;

namespace UnityEngine
{
    public static class Debug
    {
        public static void Log(object message) => AppDomain.CurrentDomain.SetData("log", message);
    }
}

namespace UnityEditor
{
    public sealed class InitializeOnLoadMethodAttribute : Attribute
    {
    }

    public sealed class MenuItem : Attribute
    {
        public MenuItem(string path)
        {
        }
    }
}

namespace Unity.Collections
{
    public enum Allocator
    {
        Temp,
    }

    public readonly unsafe struct NativeArray<T> : IDisposable
        where T : unmanaged
    {
        public NativeArray(int length, Allocator allocator)
        {
            Length = length;
            Start = (T*)Marshal.AllocHGlobal(length * sizeof(T));
        }

        public int Length { get; }

        internal T* Start { get; }

        public T this[int index] => Start[index];

        public void Dispose() => Marshal.FreeHGlobal((IntPtr)Start);
    }
}

namespace Unity.Collections.LowLevel.Unsafe
{
    public static class NativeArrayUnsafeUtility
    {
        public static unsafe void* GetUnsafePtr<T>(this NativeArray<T> array)
            where T : unmanaged => array.Start;
    }
}
