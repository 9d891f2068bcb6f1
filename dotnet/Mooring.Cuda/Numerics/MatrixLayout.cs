namespace Mooring.Cuda;

/// <summary>Which elements of a matrix are adjacent in memory.</summary>
public enum MatrixLayout
{
    /// <summary>Those of a row, as in C# and C.</summary>
    RowMajor,

    /// <summary>Those of a column, as in Fortran and cuBLAS.</summary>
    ColumnMajor,
}
