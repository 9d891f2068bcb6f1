//! Registered resources, and the scopes in which they are mapped.
//!
//! A drop may come on any thread, and so only notes what is due. [`Registered::settle`] does it, at the resource's home.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;

use mooring_driver::{code, sys};
use parking_lot::Mutex;

use super::chores;
use super::source::{Home, Source};
use crate::runtime::base::element::Element;
use crate::runtime::base::error::{require, Error, Kind, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::base::Raw;
use crate::runtime::device::{cuda, Context, Scope};
use crate::runtime::features::buffer::Buffer;
use crate::runtime::features::resource::Resource;
use crate::runtime::features::texture::{Settings, Texture};
use crate::runtime::memory::trim::take_stream;
use crate::runtime::memory::Allocation;
use crate::runtime::order::{backlog, poll_all, Access, OnStream, Release, Stream, Tenure, Tracked, Using};

/// What callers hold. A scope holds it too, so it is never dropped while a view is valid.
pub struct Registration {
    registered: Arc<Registered>,
    element: Element,
    /// `None` for a buffer.
    settings: Option<Settings>,
}

/// The time for which a view is valid. Dropping it ends that.
pub struct MapScope {
    registration: Arc<Registration>,
    tenure: Arc<Tenure>,
}

/// The driver's resource.
pub(super) struct Registered {
    pub context: &'static Context,
    pub home: Home,
    source: Source,
    raw: Raw<sys::CUgraphicsResource>,
    state: Mutex<State>,
    /// A release that stalls would run by now, so the unregistration no longer waits for an idle context.
    is_overdue: Arc<AtomicBool>,
}

#[derive(Default)]
struct State {
    mapping: Option<Mapping>,
    is_retired: bool,
    is_gone: bool,
}

struct Mapping {
    tenure: Arc<Tenure>,
    stream: Arc<Stream>,
    /// The view's, once that is made.
    storage: Option<Arc<dyn Tracked>>,
}

impl Registration {
    /// It is mapped once, since only a mapped resource shows its format.
    ///
    /// # Safety
    /// A Direct3D address is that of a live resource.
    pub unsafe fn new(
        stream: Arc<Stream>,
        source: Source,
        element: Element,
        settings: Option<Settings>,
    ) -> Result<Arc<Self>> {
        let scope = stream.lineage.enter()?;
        scope.require_in_process("Registering a graphics resource")?;
        // SAFETY: the caller's promise.
        let (raw, home) = unsafe { source.register(&scope, settings.is_some_and(|it| it.is_surface)) }?;
        let (context, raw) = (scope.context, Raw(raw));
        let registered = Arc::new(Registered {
            context,
            home,
            source,
            raw,
            state: Mutex::default(),
            is_overdue: Arc::default(),
        });
        let registration = Arc::new(Self { registered, element, settings });
        registration.clone().map(stream).map(|_| registration)
    }

    /// The view's work follows what the graphics API has been given so far, and that API's later work follows it.
    pub fn map(self: Arc<Self>, stream: Arc<Stream>) -> Result<(Arc<dyn Resource>, MapScope)> {
        let registered = self.registered.clone();
        let scope = registered.context.enter()?;
        registered.home.require_here()?;
        let stream = match stream.live(&scope, "Mapping a graphics resource")?.timeline.is_foreign() {
            // Its owner may destroy it before the unmap.
            true => Arc::new(Stream::new(take_stream(&scope)?, Arc::default())),
            false => stream,
        };
        let (on, tenure) = (stream.on(&scope)?, Tenure::begin());
        // It is dropped after the lock is.
        let mut opened = None;
        let state = &mut *registered.state.lock();
        registered.unmap_if_due(&scope, state)?;
        require!(
            state.mapping.is_none(),
            "The resource is mapped already. Dispose the view that Map gave first."
        );
        // SAFETY: the resource is ours and not mapped, and this is its home.
        on.run((), |on| unsafe {
            cuda!(on, cuGraphicsMapResources(1, &mut registered.raw.get(), on.raw()))
        })?;
        let mapping = state.mapping.insert(Mapping { tenure: tenure.clone(), stream, storage: None });
        let view = opened
            .insert(MapScope { registration: self, tenure: tenure.clone() })
            .registration
            .view(&scope)?;
        let storage = mapping.storage.insert(view.clone().storage());
        storage.usage().limit_to(tenure);
        on.run(Using(Access::Exclusive, std::slice::from_ref(storage)), |_| Ok(()))?;
        Ok((view, opened.take().expect("it was just opened")))
    }

    fn view(&self, scope: &Scope) -> Result<Arc<dyn Resource>> {
        let raw = self.registered.raw.0;
        let explain = |error: Error| match error.driver_code() {
            code::NOT_MAPPED_AS_ARRAY => {
                Error::argument("The resource is a buffer, but was registered as a texture.")
            }
            code::NOT_MAPPED_AS_POINTER => {
                Error::argument("The resource is a texture, but was registered as a buffer.")
            }
            _ => error,
        };
        let (mut mipmap, mut address, mut bytes) = (null_mut(), 0, 0);
        // SAFETY: the resource is mapped, the outputs are valid, and the caller limits the view to the mapping.
        unsafe {
            if let Some(settings) = &self.settings {
                cuda!(scope, cuGraphicsResourceGetMappedMipmappedArray(&mut mipmap, raw)).map_err(explain)?;
                return Ok(Arc::new(Texture::mapped(scope, mipmap, self.element, settings)?));
            }
            cuda!(scope, cuGraphicsResourceGetMappedPointer_v2(&mut address, &mut bytes, raw))
                .map_err(explain)?;
        }
        Ok(Arc::new(Buffer::new(Allocation::foreign(scope.context, address, bytes, None), self.element)))
    }
}

impl Drop for MapScope {
    fn drop(&mut self) {
        self.tenure.end();
        chores::add(&self.registration.registered);
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let Registered { context, state, is_overdue, .. } = &*self.registered;
        state.lock().is_retired = true;
        let is_overdue = is_overdue.clone();
        Release::now(context).stalling().run(move |_| {
            is_overdue.store(true, Ordering::Release);
            Ok(())
        });
        chores::add(&self.registered);
    }
}

impl Registered {
    /// Does what is due and can be done, and gives whether nothing is left. Call it only at home.
    pub fn settle(&self, may_wait: bool) -> bool {
        let settle = |scope: Scope| {
            let state = &mut *self.state.lock();
            match self.unmap_if_due(&scope, state) {
                Err(error) if state.mapping.is_none() => self.note(&error),
                unmapped => unmapped?,
            }
            Ok(!state.is_retired || state.is_gone || self.unregister(&scope, state, may_wait)?)
        };
        self.context
            .enter()
            .and_then(settle)
            .inspect_err(|error| self.note(error))
            .unwrap_or_else(|error| is_final(&error))
    }

    fn note(&self, error: &Error) {
        if !is_final(error) {
            let message = format!("{} could not be given back: {error}", self.source);
            chores::note_failure(Error::new(Kind::Cuda, message).with_driver_code(error.driver_code()));
        }
    }

    fn unmap_if_due(&self, scope: &Scope, state: &mut State) -> Result<()> {
        let Some(mapping) = state.mapping.as_ref().filter(|mapping| mapping.tenure.has_ended()) else {
            return Ok(());
        };
        if self.home.is_replaced() {
            state.mapping = None;
            return Ok(());
        }
        Wait::unbounded().deadline().holds(|| Ok(mapping.tenure.is_vacant()))?;
        let on = mapping.stream.on(scope)?;
        let uses = mapping.storage.iter().flat_map(|storage| storage.usage().marks());
        uses.into_iter().try_for_each(|mark| on.wait_for(mark))?;
        // SAFETY: the resource is ours and mapped, this is its home, and the stream follows all its uses.
        let unmap =
            |on: OnStream| unsafe { cuda!(on, cuGraphicsUnmapResources(1, &mut self.raw.get(), on.raw())) };
        // The driver counts a resource as unmapped after a failure too.
        let unmapped = on.run((), unmap);
        state.mapping = None;
        unmapped.map(drop)
    }

    /// The driver's call waits for every running kernel, which must not be a frame's time while that can be helped.
    fn unregister(&self, scope: &Scope, state: &mut State, may_wait: bool) -> Result<bool> {
        if !self.is_overdue.load(Ordering::Acquire) {
            let running = backlog(scope);
            if may_wait {
                // Waiting in the driver would hold up other threads' calls.
                Wait::unbounded().deadline().holds(|| poll_all(scope, &running))?;
            } else if !poll_all(scope, &running)? {
                return Ok(false);
            }
        }
        let alone = if may_wait { Some(scope.captures.write()) } else { scope.captures.try_write() };
        let Some(_alone) = alone else { return Ok(false) };
        // A second try after a failure can crash.
        state.is_gone = true;
        if !self.home.is_replaced() {
            scope.relax();
            // SAFETY: the resource is ours and not mapped, and this is its home.
            _ = unsafe { cuda!(scope, cuGraphicsUnregisterResource(self.raw.0)) }
                .inspect_err(|error| self.note(error));
        }
        Ok(true)
    }
}

/// Whether nothing can be given back any more, and other calls say why.
fn is_final(error: &Error) -> bool {
    matches!(error.kind(), Kind::DeviceLost | Kind::DeviceFaulted | Kind::Exiting)
}
