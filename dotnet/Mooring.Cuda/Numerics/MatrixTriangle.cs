namespace Mooring.Cuda;

/// <summary>The part of a square view that a routine uses. The rest may hold anything.</summary>
public enum MatrixTriangle
{
    /// <summary>The diagonal and what is below it.</summary>
    Lower,

    /// <summary>The diagonal and what is above it.</summary>
    Upper,

    /// <summary>What is below the diagonal, with ones in place of the diagonal. For triangular systems only.</summary>
    UnitLower,

    /// <summary>What is above the diagonal, with ones in place of the diagonal. For triangular systems only.</summary>
    UnitUpper,
}
