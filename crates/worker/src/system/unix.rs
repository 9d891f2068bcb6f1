//! Workers on Linux: `ld.so` runs the library, whose standard input is one of a pair of sockets.

use std::fs::{self, File};
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;

use mooring_pages::Handle;
use parking_lot::Mutex;
use rustix::io::{fcntl_dupfd_cloexec, retry_on_intr};
use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags,
};
use rustix::process::{getppid, getrlimit, setrlimit, Resource, Rlimit};

use super::{decode, encode};
use crate::wire::Message;

pub struct Channel {
    socket: UnixStream,
    sending: Mutex<()>,
}

impl Channel {
    fn new(socket: UnixStream) -> Self {
        Self { socket, sending: Mutex::new(()) }
    }

    pub fn send(
        &self,
        tag: u32,
        key: u32,
        code: u32,
        bytes: &[u8],
        handle: Option<&Handle>,
    ) -> io::Result<()> {
        let (message, handles) = (encode(tag, key, code, bytes, 0), Vec::from_iter(handle.map(AsFd::as_fd)));
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if !handles.is_empty() {
            control.push(SendAncillaryMessage::ScmRights(&handles));
        }
        let (_alone, mut sent) = (self.sending.lock(), 0);
        while sent < message.len() {
            let rest = [IoSlice::new(&message[sent..])];
            sent += retry_on_intr(|| net::sendmsg(&self.socket, &rest, &mut control, SendFlags::NOSIGNAL))?;
            control.clear();
        }
        Ok(())
    }

    /// Waits for a message. A handle that the process has no room for is left out.
    pub fn receive(&self) -> io::Result<Message> {
        let mut handle = None;
        let (message, _) = decode(|mut to| {
            while !to.is_empty() {
                let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
                let mut control = RecvAncillaryBuffer::new(&mut space);
                let read = || {
                    net::recvmsg(
                        &self.socket,
                        &mut [IoSliceMut::new(to)],
                        &mut control,
                        RecvFlags::CMSG_CLOEXEC,
                    )
                };
                match retry_on_intr(read)?.bytes {
                    0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                    count => to = &mut to[count..],
                }
                for received in control.drain() {
                    if let RecvAncillaryMessage::ScmRights(handles) = received {
                        handle = handles.last().and_then(out_of_the_way);
                    }
                }
            }
            Ok(())
        })?;
        Ok(Message { handle, ..message })
    }

    /// Makes a waiting [`Self::receive`] fail, even if a forked child still has the other end.
    pub fn close(&self) {
        _ = self.socket.shutdown(std::net::Shutdown::Both);
    }
}

/// Each piece of device memory takes a descriptor. They go above the first 1,024, which are all that `select` can use
/// and all that many hosts may open. The process's soft limit is raised if that is what it takes. Failing that, some
/// are still left to the host, whose runtime may abort without any.
fn out_of_the_way(handle: Handle) -> Option<Handle> {
    const LEFT_TO_THE_HOST: u64 = 128;
    let moved = || fcntl_dupfd_cloexec(&handle, 1024);
    let raised = |_| {
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let current = current.map(|limit| (2 * limit).max(2048).min(maximum.unwrap_or(u64::MAX)));
        setrlimit(Resource::Nofile, Rlimit { current, maximum }).and_then(|()| moved())
    };
    let moved = moved().or_else(raised).ok();
    let leaves_enough = || {
        let most = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX).min(1024);
        handle.as_raw_fd() as u64 + LEFT_TO_THE_HOST < most
    };
    if moved.is_none() && leaves_enough() {
        Some(handle)
    } else {
        moved
    }
}

/// The file that is mapped at `address`, and whether it has been deleted or replaced since.
fn file_at(address: usize) -> io::Result<(PathBuf, bool)> {
    let maps = fs::read("/proc/self/maps")?;
    let found = maps.split(|&byte| byte == b'\n').find_map(|line| {
        let (start, end) =
            std::str::from_utf8(line.split(|&byte| byte == b' ').next()?).ok()?.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        range.contains(&address).then(|| line.iter().position(|&byte| byte == b'/').map(|at| &line[at..]))?
    });
    let name =
        found.ok_or_else(|| io::Error::other("/proc/self/maps does not name the file of a library"))?;
    let path = name.strip_suffix(b" (deleted)").unwrap_or(name);
    Ok((<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path).into(), path.len() < name.len()))
}

/// A path to this library. The first call opens it, so that later workers start even after an update has replaced it.
fn library() -> io::Result<PathBuf> {
    static OPEN: Mutex<Option<(PathBuf, File)>> = Mutex::new(None);
    let mut open = OPEN.lock();
    let (path, file) = match &*open {
        Some(open) => open,
        None => match file_at(library as *const () as usize)? {
            (path, false) => open.insert((path.clone(), File::open(path)?)),
            (path, true) => {
                let path = path.display();
                return Err(io::Error::other(format!(
                    "{path} has been deleted or replaced since this process loaded it"
                )));
            }
        },
    };
    let identity = |file: fs::Metadata| (file.dev(), file.ino());
    let is_there = fs::metadata(path).map(identity).ok() == Some(identity(file.metadata()?));
    Ok(if is_there {
        path.clone()
    } else {
        format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into()
    })
}

pub fn start() -> io::Result<(Child, Channel)> {
    // SAFETY: the name is a C string. Only the system's loader defines it.
    let (loader, _) =
        file_at(unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"__tls_get_addr".as_ptr()) } as usize)?;
    let (ours, theirs) = UnixStream::pair()?;
    // In a group of its own, it does not get the Ctrl+C that the application may want to outlive.
    let child = Command::new(loader).arg(library()?).stdin(OwnedFd::from(theirs)).process_group(0).spawn()?;
    Ok((child, Channel::new(ours)))
}

/// The application may have pipes and sockets that are open to its children, and their peers wait for the last copy.
fn close_what_is_inherited() {
    let listed = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let open: Vec<i32> = listed.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|&descriptor| descriptor > libc::STDERR_FILENO) {
        // SAFETY: the process has one thread, and has opened nothing but the listing, which is closed already.
        unsafe { libc::close(descriptor) };
    }
}

/// In the worker: makes the process a worker, and gives its end of the channel.
pub fn prepare_worker() -> io::Result<Channel> {
    close_what_is_inherited();
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket.local_addr()?;
    _ = rustix::thread::set_name(c"mooring-worker");
    // Kernels may print to a closed pipe, or to the application's terminal. A service manager asks every process of a
    // service to stop, and the application needs its worker until it has finished.
    for signal in [libc::SIGPIPE, libc::SIGTTOU, libc::SIGTERM] {
        // SAFETY: ignoring a signal needs no handler.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });

    // A child that the application has forked can keep the channel open.
    let parent = getppid();
    std::thread::spawn(move || {
        while getppid() == parent {
            std::thread::sleep(Duration::from_millis(250));
        }
        exit()
    });
    Ok(Channel::new(socket))
}

/// Ends the worker at once. CUDA's exit handlers would wait for a kernel that may never end.
pub fn exit() -> ! {
    // SAFETY: it takes no pointers.
    unsafe { libc::_exit(0) }
}
