namespace Mooring.Cuda;

/// <summary>Where a symmetric or triangular matrix stands in a product.</summary>
public enum MatrixSide
{
    /// <summary>First: <c>a·b</c>.</summary>
    Left,

    /// <summary>Second: <c>b·a</c>.</summary>
    Right,
}
