//! The cache between processes: one file for each entry, in a folder that is the user's alone.
//!
//! An entry is written under another name and then renamed, and starts with a hash of its key and content. So no
//! lock is needed, and whatever goes wrong is a miss.
//!
//! Listing a full folder takes longer than a compile, so it is seldom done. A tally file has a byte for each block
//! that the entries take, and each new entry appends its own. Only when the tally passes the capacity is the folder
//! swept: the oldest entries go until an eighth is free, and the tally is written anew.

use std::env;
use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use super::Key;
use crate::limits;

const CAPACITY: u64 = 256 << 20;
/// Only files with this ending are ever deleted.
const ENDING: &str = ".mooring";
const TALLY: &str = "tally.mooring";
const BLOCK: u64 = 4096;
const SEAL: usize = blake3::OUT_LEN;
/// A folder with no more entries than this is quick to sweep each time, and gets no tally.
const FEW: usize = 32;
/// PTX, a cubin and their notes never add up to this, so a larger file is not read.
const LARGEST: u64 = 4 * limits::IMAGE as u64;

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
            |metadata: Metadata| metadata.is_file() && metadata.len() <= LARGEST && is_own(&metadata);
        // Asking first avoids opening a pipe, and asking again catches a file that was swapped meanwhile.
        let mut file = path.metadata().is_ok_and(usable).then(|| File::open(&path))?.ok()?;
        let (mut seal, mut content) = ([0; SEAL], Vec::new());
        file.metadata().is_ok_and(usable).then(|| file.read_exact(&mut seal))?.ok()?;
        file.read_to_end(&mut content).ok()?;
        // Eviction goes by this time.
        let _ = File::options().write(true).open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        (blake3::keyed_hash(key, &content) == seal).then_some(content)
    }

    pub fn put(&self, key: &Key, content: &[u8]) {
        let nanoseconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let draft = self.path(key, &format!(".{}.{nanoseconds}", std::process::id()));
        let write = || -> io::Result<()> {
            let mut folder = DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
            folder.recursive(true).create(&self.folder)?;
            let seal = blake3::keyed_hash(key, content);
            create_private(&draft)?.write_all(&[seal.as_bytes(), content].concat())?;
            fs::rename(&draft, self.path(key, ""))
        };
        if write().is_err() {
            let _ = fs::remove_file(&draft);
        }
        if self.add_to_tally(SEAL + content.len()).is_none_or(|total| total > self.capacity) {
            self.sweep(&self.path(key, ""));
        }
    }

    fn path(&self, key: &Key, draft: &str) -> PathBuf {
        self.folder.join(format!("{}{draft}{ENDING}", blake3::Hash::from(*key).to_hex()))
    }

    /// The bytes that the entries take with this one, or `None` if there is no tally.
    fn add_to_tally(&self, size: usize) -> Option<u64> {
        let path = self.folder.join(TALLY);
        path.symlink_metadata().ok().filter(|it| it.is_file() && is_own(it))?;
        let mut tally = File::options().append(true).open(&path).ok()?;
        tally.write_all(&vec![0; size.div_ceil(BLOCK as usize)]).ok()?;
        Some(path.metadata().ok()?.len().saturating_mul(BLOCK))
    }

    /// `newest` stays whatever its size.
    fn sweep(&self, newest: &Path) {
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
        let (mut total, mut count) = (entries.iter().map(|(_, size, _)| size).sum::<u64>(), entries.len());
        let goal = if total > self.capacity { self.capacity / 8 * 7 } else { total };
        for (_, size, path) in entries {
            if total > goal && path != newest {
                let _ = fs::remove_file(path);
                (total, count) = (total - size, count - 1);
            }
        }
        let tally = self.folder.join(TALLY);
        let _ = fs::remove_file(&tally);
        if count > FEW {
            let _ = create_private(&tally).and_then(|file| file.set_len(total / BLOCK));
        }
    }
}

fn create_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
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

#[cfg(test)]
mod tests {
    use super::*;

    fn empty(name: &str, capacity: u64) -> Disk {
        let folder = env::temp_dir().join(format!("mooring-{name}-{}", std::process::id()));
        fs::create_dir_all(&folder).unwrap();
        Disk { folder, capacity }
    }

    fn key(number: usize) -> Key {
        blake3::hash(&number.to_le_bytes()).into()
    }

    #[test]
    fn a_full_cache_is_seldom_swept_and_stays_within_its_capacity() {
        const ROOM: usize = 160;
        let disk = empty("sweeps", ROOM as u64 * 4096);
        (0..ROOM).for_each(|number| disk.put(&key(number), b"code"));
        // Each sweep removes this empty entry first, because it is the oldest.
        let (witness, mut sweeps) = (disk.path(&[0; 32], ""), 0);
        for number in ROOM..2 * ROOM {
            File::create(&witness).unwrap().set_modified(UNIX_EPOCH).unwrap();
            disk.put(&key(number), b"code");
            sweeps += usize::from(!witness.exists());
            assert!(disk.folder.read_dir().unwrap().count() <= ROOM + 2);
            assert_eq!(disk.get(&key(number)).unwrap(), b"code");
        }
        fs::remove_dir_all(disk.folder).unwrap();
        assert_eq!(sweeps, 8);
    }

    #[test]
    fn an_entry_larger_than_the_capacity_stays_until_the_next() {
        let (disk, large) = (empty("large", 1 << 16), vec![7; 1 << 17]);
        disk.put(&key(1), &large);
        assert!(disk.get(&key(1)) == Some(large));
        disk.put(&key(2), b"code");
        assert_eq!([1, 2].map(|number| disk.get(&key(number)).is_some()), [false, true]);
        fs::remove_dir_all(disk.folder).unwrap();
    }
}
