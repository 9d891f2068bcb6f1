using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

// One call of a solver's routine. It keeps its operands' buffers alive.
internal sealed unsafe class SolverCall(CudaInstance instance, CudaStream? stream, MooringSolverRoutine routine, uint flags)
{
    private readonly List<(MooringMatrix View, object Buffer)> operands = [];
    private uint singular;

    // Adds the next operand.
    public SolverCall With<T>(in DeviceMatrix<T> matrix, [CallerArgumentExpression(nameof(matrix))] string name = "")
        where T : unmanaged
    {
        MooringMatrix view = default;
        matrix.Describe(ref view);
        operands.Add((view, matrix.Buffer ?? throw new ArgumentException($"{routine}: {name} is missing.", name)));
        return this;
    }

    public SolverCall With<T>(in DeviceVector<T> vector, [CallerArgumentExpression(nameof(vector))] string name = "")
        where T : unmanaged => With(vector.Column, name);

    public void Run()
    {
        instance.CallAllocating(Slice, default);
        RequireAnswer();
    }

    public Task RunAsync(CancellationToken cancellation) => instance.CallAllocatingAsync(Slice, RequireAnswer, cancellation);

    private MooringMatrix Operand(int place) => place < operands.Count ? operands[place].View : default;

    private MooringStatus Slice(MooringWait* wait)
    {
        MooringSolverCall call = default;
        (call.size, call.routine, call.flags) = ((uint)sizeof(MooringSolverCall), (uint)routine, flags);
        (call.a, call.b, call.c, call.d) = (Operand(0), Operand(1), Operand(2), Operand(3));
        uint place = 0;
        MooringStatus status = NativeMethods.mooring_solver(instance.Handle, &call, stream?.Handle, &place, wait);
        singular = place;
        return status;
    }

    private bool RequireAnswer()
    {
        if (singular == 0)
        {
            return true;
        }

        string line = Operand(0).rows < Operand(0).columns ? "row" : "column";
        throw new CudaSingularMatrixException(routine switch
        {
            MooringSolverRoutine.Cholesky => $"{routine}: a is not positive definite. Its leading {singular} x {singular} block is the first that is not.",
            MooringSolverRoutine.LeastSquares => $"{routine}: a is not of full rank. Its {line} {singular - 1} is zero or depends on those before it. Svd takes such a matrix.",
            _ => $"{routine}: a is singular. Its column {singular - 1} has no pivot.",
        });
    }
}
