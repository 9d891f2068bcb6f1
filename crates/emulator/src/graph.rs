//! Stream capture and graphs. A graph is its steps in the order of their capture, which respects every
//! dependency between them.

use std::sync::Arc;

use mooring_driver::sys::{CUresult::*, *};
use mooring_driver::Code;
use parking_lot::Mutex;

use crate::call::{in_context, returning, Error, Result};
use crate::capture_mode::{self, Beginning};
use crate::context::Context;
use crate::object::Object;
use crate::queue::{Position, Step};

enum State {
    Recording(Vec<Step>),
    Spoiled,
    Ended,
}

/// A capture in progress, shared by the streams that have joined it.
pub(crate) struct Capture {
    origin: u64,
    pub began: Beginning,
    state: Mutex<State>,
}

impl Capture {
    pub fn record(&self, steps: impl IntoIterator<Item = Step>) -> Result {
        let State::Recording(recorded) = &mut *self.state.lock() else {
            return Err(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED.into());
        };
        recorded.extend(steps);
        Ok(())
    }

    /// Makes the rest of the capture fail, and gives the error for the call that is to blame.
    pub fn spoil(&self, code: CUresult) -> Error {
        let mut state = self.state.lock();
        if !matches!(*state, State::Ended) {
            *state = State::Spoiled;
        }
        code.into()
    }

    pub fn has_ended(&self) -> bool {
        matches!(*self.state.lock(), State::Ended)
    }
}

struct Graph(Arc<[Step]>);

impl Object for Graph {
    const KIND: &'static str = "graph";
}

struct Executable {
    steps: Arc<[Step]>,
    /// The end of the latest launch. The next one follows it, on whichever stream.
    latest: Mutex<Option<Position>>,
}

impl Object for Executable {
    const KIND: &'static str = "executable graph";
}

fn end_capture(context: &Context, stream: CUstream) -> Result<Graph> {
    let capture = context.stream(stream)?.capture().ok_or(CUDA_ERROR_ILLEGAL_STATE)?;
    if capture.origin != stream as u64 {
        return Err(capture.spoil(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED));
    }
    if !capture.began.may_end_here() {
        return Err(capture.spoil(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD));
    }
    let State::Recording(steps) = std::mem::replace(&mut *capture.state.lock(), State::Ended) else {
        return Err(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED.into());
    };
    Ok(Graph(steps.into()))
}

pub(crate) extern "C" fn cuStreamBeginCapture_v2(handle: CUstream, mode: CUstreamCaptureMode) -> Code {
    in_context("cuStreamBeginCapture_v2", |context| {
        let stream = context.stream(handle)?;
        if stream.capture().is_some() {
            return Err(CUDA_ERROR_ILLEGAL_STATE.into());
        }
        let capture = Arc::new(Capture {
            origin: handle as u64,
            began: Beginning::here(mode),
            state: Mutex::new(State::Recording(Vec::new())),
        });
        stream.join(capture.clone())?;
        capture_mode::watch(&capture);
        Ok(())
    })
}

pub(crate) unsafe extern "C" fn cuStreamEndCapture(stream: CUstream, output: *mut CUgraph) -> Code {
    let end = |context: &Arc<Context>| {
        Ok(context.objects.insert::<Graph>(end_capture(context, stream)?) as CUgraph)
    };
    // SAFETY: the row's output.
    unsafe { returning("cuStreamEndCapture", output, end) }
}

pub(crate) unsafe extern "C" fn cuGraphInstantiateWithFlags(
    output: *mut CUgraphExec,
    graph: CUgraph,
    _flags: u64,
) -> Code {
    let instantiate = |context: &Arc<Context>| {
        let steps = context.objects.get::<Graph>(graph as u64)?.0.clone();
        Ok(context.objects.insert::<Executable>(Executable { steps, latest: Mutex::new(None) })
            as CUgraphExec)
    };
    // SAFETY: the row's output.
    unsafe { returning("cuGraphInstantiateWithFlags", output, instantiate) }
}

pub(crate) extern "C" fn cuGraphDestroy(graph: CUgraph) -> Code {
    in_context("cuGraphDestroy", |context| context.objects.remove::<Graph>(graph as u64).map(drop))
}

pub(crate) extern "C" fn cuGraphLaunch(executable: CUgraphExec, stream: CUstream) -> Code {
    in_context("cuGraphLaunch", |context| {
        let (executable, stream) =
            (context.objects.get::<Executable>(executable as u64)?, context.stream(stream)?);
        stream.refuse_capture()?;
        let mut latest = executable.latest.lock();
        stream.submit(latest.clone().map(Step::Await).into_iter().chain(executable.steps.iter().cloned()))?;
        *latest = Some(stream.end());
        Ok(())
    })
}

pub(crate) extern "C" fn cuGraphExecDestroy(executable: CUgraphExec) -> Code {
    in_context("cuGraphExecDestroy", |context| {
        context.objects.remove::<Executable>(executable as u64).map(drop)
    })
}
