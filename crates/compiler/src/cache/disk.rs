//! The cache between processes: one file for each entry, in a folder that is the user's alone.
//!
//! An entry is written under another name and then renamed, and starts with a hash of its key and content. So no
//! lock is needed, and whatever goes wrong is a miss.

use std::env;
use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use super::Key;

const CAPACITY: u64 = 256 << 20;
/// Only files with this ending are ever deleted.
const ENDING: &str = ".mooring";

pub struct Disk {
    folder: PathBuf,
    capacity: u64,
}

impl Disk {
    /// `None` when the cache is turned off or has no place.
    pub fn from_environment() -> Option<Self> {
        if env::var_os("MOORING_CACHE").is_some_and(|value| value.eq_ignore_ascii_case("off")) {
            return None;
        }
        let path = |variable| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
        let user_cache = || match cfg!(windows) {
            true => path("LOCALAPPDATA"),
            false => path("XDG_CACHE_HOME").or_else(|| Some(path("HOME")?.join(".cache"))),
        };
        let usual = || Some(user_cache().filter(|folder| folder.is_absolute())?.join("mooring"));
        Some(Self { folder: path("MOORING_CACHE_DIR").or_else(usual)?, capacity: CAPACITY })
    }

    pub fn get(&self, key: &Key) -> Option<Vec<u8>> {
        let path = self.path(key, "");
        let usable =
            |metadata: Metadata| metadata.is_file() && metadata.len() <= self.capacity && is_own(&metadata);
        // Asking first avoids opening a pipe, and asking again catches a file that was swapped meanwhile.
        let mut file = path.metadata().is_ok_and(usable).then(|| File::open(&path))?.ok()?;
        let (mut seal, mut content) = ([0; 32], Vec::new());
        file.metadata().is_ok_and(usable).then(|| file.read_exact(&mut seal))?.ok()?;
        file.read_to_end(&mut content).ok()?;
        // Eviction goes by this time.
        let _ = File::options().write(true).open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        (blake3::keyed_hash(key, &content) == seal).then_some(content)
    }

    pub fn put(&self, key: &Key, content: &[u8]) {
        if content.len() as u64 > self.capacity / 4 {
            return;
        }
        let nanoseconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let draft = self.path(key, &format!(".{}.{nanoseconds}", std::process::id()));
        let write = || -> io::Result<()> {
            let (mut folder, mut options) = (DirBuilder::new(), File::options());
            #[cfg(unix)]
            {
                use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
                folder.mode(0o700);
                options.mode(0o600);
            }
            folder.recursive(true).create(&self.folder)?;
            let seal = blake3::keyed_hash(key, content);
            options
                .write(true)
                .create_new(true)
                .open(&draft)?
                .write_all(&[seal.as_bytes(), content].concat())?;
            fs::rename(&draft, self.path(key, ""))
        };
        if write().is_err() {
            let _ = fs::remove_file(&draft);
        }
        self.evict();
    }

    fn path(&self, key: &Key, draft: &str) -> PathBuf {
        self.folder.join(format!("{}{draft}{ENDING}", blake3::Hash::from(*key).to_hex()))
    }

    fn evict(&self) {
        const BLOCK: u64 = 4096;
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let mut entries: Vec<_> = entries
            .filter(|entry| {
                entry.file_name().to_str().is_some_and(|name| name.len() > 64 && name.ends_with(ENDING))
            })
            .filter_map(|entry| {
                let metadata = entry.metadata().ok()?;
                Some((metadata.modified().ok()?, metadata.len().next_multiple_of(BLOCK), entry.path()))
            })
            .collect();
        entries.sort();
        let mut total = 0;
        for (_, size, path) in entries.into_iter().rev() {
            total += size;
            if total > self.capacity {
                let _ = fs::remove_file(path);
            }
        }
    }
}

/// Whether nobody else can have written the file, which holds code that will run.
#[cfg(unix)]
fn is_own(file: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    // SAFETY: `geteuid` has no preconditions.
    file.uid() == unsafe { libc::geteuid() } && file.mode() & 0o022 == 0
}

/// The folder inherits the access list of the user's profile.
#[cfg(windows)]
fn is_own(_: &Metadata) -> bool {
    true
}
