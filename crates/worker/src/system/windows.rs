//! Workers on Windows: `rundll32` runs the library. Its standard input is a pipe, and so is the way back.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::windows::ffi::OsStringExt;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::ptr::{self, null, null_mut};

use mooring_pages::{raw, take_raw, Handle};
use parking_lot::Mutex;
use windows_sys::Win32::Foundation::{
    DuplicateHandle, DUPLICATE_CLOSE_SOURCE, DUPLICATE_SAME_ACCESS, HANDLE,
};
use windows_sys::Win32::System::Console::{AttachConsole, ATTACH_PARENT_PROCESS};
use windows_sys::Win32::System::Diagnostics::Debug::{
    SetErrorMode, SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX,
};
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::SystemInformation::GetSystemDirectoryW;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess, CREATE_NEW_PROCESS_GROUP};

use super::{decode, encode};
use crate::wire::Message;

/// Only the application has a handle to the other process, so it moves the handles in both directions.
pub struct Channel {
    input: File,
    output: Mutex<File>,
    /// In the application: the worker, and the job that ends it when the application ends.
    worker: Option<(Handle, Option<Handle>)>,
}

fn own_process() -> HANDLE {
    // SAFETY: it takes no arguments.
    unsafe { GetCurrentProcess() }
}

fn duplicate(handle: usize, from: HANDLE, to: HANDLE, options: u32) -> io::Result<usize> {
    let mut copy = null_mut();
    // SAFETY: the output is valid, and the system checks the handles.
    match unsafe { DuplicateHandle(from, handle as _, to, &mut copy, 0, 0, DUPLICATE_SAME_ACCESS | options) }
    {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(copy as usize),
    }
}

impl Channel {
    pub fn send(
        &self,
        tag: u32,
        key: u32,
        code: u32,
        bytes: &[u8],
        handle: Option<&Handle>,
    ) -> io::Result<()> {
        let owner = self.worker.as_ref().map_or(own_process(), |worker| worker.0.as_raw_handle());
        let handle = handle.map_or(Ok(0), |handle| duplicate(raw(handle), own_process(), owner, 0))?;
        self.output.lock().write_all(&encode(tag, key, code, bytes, handle as u64))
    }

    /// Waits for a message. A handle that cannot be had is left out.
    pub fn receive(&self) -> io::Result<Message> {
        let (message, handle) = decode(|to| (&self.input).read_exact(to))?;
        let handle =
            Some(handle as usize).filter(|&handle| handle != 0).and_then(|handle| match &self.worker {
                Some((worker, _)) => {
                    duplicate(handle, worker.as_raw_handle(), own_process(), DUPLICATE_CLOSE_SOURCE).ok()
                }
                None => Some(handle),
            });
        // SAFETY: the handle was duplicated for this message.
        Ok(Message { handle: handle.map(|handle| unsafe { take_raw(handle) }), ..message })
    }

    /// Only the worker has the pipe's other end, so its death is what ends a waiting [`Self::receive`].
    pub fn close(&self) {}
}

fn job_for(child: &Child) -> Option<Handle> {
    // SAFETY: the limits are plain data, of the size that is given, and the job's handle is new.
    unsafe {
        let job = Some(CreateJobObjectW(null(), null()))
            .filter(|job| !job.is_null())
            .map(|job| take_raw(job as usize))?;
        let mut limits: JOBOBJECT_EXTENDED_LIMIT_INFORMATION = std::mem::zeroed();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        SetInformationJobObject(job.as_raw_handle(), class, ptr::from_ref(&limits).cast(), size);
        AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle());
        Some(job)
    }
}

pub fn start() -> io::Result<(Child, Channel)> {
    let mut folder = [0; 512];
    // SAFETY: the buffer has the size that is given.
    let length = unsafe { GetSystemDirectoryW(folder.as_mut_ptr(), folder.len() as u32) } as usize;
    let loader = PathBuf::from(OsString::from_wide(&folder[..length.min(folder.len())])).join("rundll32.exe");
    let mut arguments = OsString::from("\"");
    arguments.extend([mooring_driver::search::host().1.as_os_str(), "\",mooring_worker_main".as_ref()]);

    let ((their_input, mut output), (input, their_output)) = (io::pipe()?, io::pipe()?);
    // In a group of its own, it does not get the Ctrl+C that the application may want to outlive.
    let mut child = Command::new(loader)
        .raw_arg(arguments)
        .stdin(their_input)
        .creation_flags(CREATE_NEW_PROCESS_GROUP)
        .spawn()?;
    let worker = duplicate(their_output.as_raw_handle() as usize, own_process(), child.as_raw_handle(), 0)
        .and_then(|way_back| output.write_all(&way_back.to_ne_bytes()))
        .and_then(|()| child.as_handle().try_clone_to_owned())
        .inspect_err(|_| _ = child.kill())?;
    let (input, output) = (Handle::from(input).into(), Mutex::new(Handle::from(output).into()));
    let worker = Some((worker, job_for(&child)));
    Ok((child, Channel { input, output, worker }))
}

/// In the worker: makes the process a worker, and gives its end of the channel.
pub fn prepare_worker() -> io::Result<Channel> {
    // SAFETY: it takes no pointers. A crash must end the process, and not open a dialog.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
    let (mut input, mut way_back) = (File::from(io::stdin().as_handle().try_clone_to_owned()?), [0; 8]);
    input.read_exact(&mut way_back)?;
    // SAFETY: it takes no pointers. `rundll32` has no console, and kernels may print to the application's.
    unsafe { AttachConsole(ATTACH_PARENT_PROCESS) };
    // SAFETY: the application has duplicated the handle for this.
    let output = Mutex::new(unsafe { take_raw(usize::from_ne_bytes(way_back)) }.into());
    Ok(Channel { input, output, worker: None })
}

/// Ends the worker at once. CUDA's exit handlers would wait for a kernel that may never end.
pub fn exit() -> ! {
    // SAFETY: it takes no pointers.
    unsafe { TerminateProcess(own_process(), 0) };
    std::process::abort()
}
