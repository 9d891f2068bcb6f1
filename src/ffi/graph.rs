//! Graphs. Launches, device and pinned copies, and library calls can be recorded.

use interoptopus::ffi_function;

use super::guard::guard;
use super::marshal::Out;
use super::operation::{waiting, MooringWait};
use super::status::MooringStatus;
use super::table::{self, MooringId, Object};
use crate::runtime::features::graph::{Graph, Recorder};
use crate::runtime::features::instance::Instance;
use crate::runtime::order::stream::Stream;

impl Object for Graph {
    const NOUN: &'static str = "a graph";
}

/// Makes a stream that records its work instead of running it.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_graph_begin(instance: MooringId, stream: *mut u64) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { Out::new(stream, "stream") }?;
        let (instance, owner) = table::get::<Instance>(instance, "instance")?;
        out.set(table::insert(owner, Recorder::begin(&instance)?)?)
    })
}

/// Ends a recording. The graph keeps what it uses alive. The stream is still the caller's to release.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_graph_end(
    stream: MooringId,
    graph: *mut u64,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let out = Out::new(graph, "graph")?;
        let (stream, owner) = table::get::<Stream>(stream, "stream")?;
        out.set(table::insert(owner, waiting(wait, owner, |wait| Graph::build(stream, wait))?)?)
    })
}

/// Enqueues a replay, which sees the modules' current constants and bindings.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_graph_launch(
    graph: MooringId,
    stream: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    guard(|| {
        let (graph, stream, owner) = table::with_stream::<Graph>(graph, "graph", stream)?;
        // SAFETY: the ABI's rule for pointers.
        unsafe { waiting(wait, owner, |wait| graph.launch(&stream, wait)) }
    })
}

super::exports! {
    functions: mooring_graph_begin, mooring_graph_end, mooring_graph_launch;
}
