//! A Spring Boot jar or war: the resources on its class path, and the versions that it was built with.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Component, Path, PathBuf};

use zip::ZipArchive;

use crate::config::version::{Version, Versions};
use crate::{Error, Result};

/// In the order of the class path, on which the libraries come after these.
const CLASS_FOLDERS: [&str; 3] = ["", "BOOT-INF/classes/", "WEB-INF/classes/"];
const LIBRARY_FOLDERS: [&str; 3] = ["BOOT-INF/lib/", "WEB-INF/lib/", "WEB-INF/lib-provided/"];

const MAX_MANIFEST: u64 = 1 << 20;
/// One library is in memory at a time.
const MAX_LIBRARY: u64 = 512 << 20;
const MAX_LIBRARIES: u64 = 4 << 30;
const MAX_NAME_BYTES: usize = 32 << 20;

pub(crate) struct Jar {
    path: PathBuf,
    archive: RefCell<ZipArchive<BufReader<File>>>,
    resources: Resources,
    pub versions: Versions,
    /// Whether it has libraries, and Redisson's starter is not among them.
    pub lacks_starter: bool,
}

/// All but the classes, by their names on the class path. The first of a name hides the others.
#[derive(Default)]
struct Resources {
    entries: BTreeMap<String, Entry>,
    name_bytes: usize,
}

struct Entry {
    /// The name of the library's own entry, if the resource is in one.
    library: Option<String>,
    name: String,
}

pub(super) fn read_up_to(input: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether the file is a jar, by its start or by its name: an executable jar starts with a script.
pub(crate) fn is_jar(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    let start = || File::open(path).and_then(|file| read_up_to(file, 4));
    // Only a plain file is opened, since reading a pipe would use up its start.
    ["jar", "war"].iter().any(|known| extension.eq_ignore_ascii_case(known))
        || path.is_file() && start().is_ok_and(|start| start == b"PK\x03\x04")
}

impl Jar {
    pub fn open(path: &Path) -> Result<Self> {
        Self::index(path).map_err(|cause| {
            Error::invalid(format_args!("cannot read {} as a jar: {cause}", path.display()))
        })
    }

    fn index(path: &Path) -> io::Result<Self> {
        let mut archive = ZipArchive::new(BufReader::new(File::open(path)?))?;
        let mut resources = Resources::default();
        for folder in CLASS_FOLDERS {
            resources.add(&archive, None, folder)?;
        }

        let is_library = |name: &String| {
            name.ends_with(".jar") && LIBRARY_FOLDERS.iter().any(|folder| name.starts_with(folder))
        };
        let names = archive.file_names().flatten().map(String::from);
        let libraries: Vec<_> = names.filter(is_library).collect();
        let mut unpacked = 0;
        for name in &libraries {
            let bytes = library_bytes(&mut archive, name)?;
            unpacked += bytes.len() as u64;
            if unpacked > MAX_LIBRARIES {
                return Err(io::Error::other("its libraries are larger than 4 GiB"));
            }
            let library = ZipArchive::new(Cursor::new(bytes))
                .map_err(|cause| io::Error::other(format!("{name}: {cause}")))?;
            resources.add(&library, Some(name), "")?;
        }

        let version_of = |artifact| libraries.iter().find_map(|name| version_in(name, artifact));
        let starter = version_of("redisson-spring-boot-starter");
        let versions = Versions {
            boot: manifest_version(&mut archive)?.or_else(|| version_of("spring-boot")),
            redisson: version_of("redisson").or(starter),
            starter,
        };
        let lacks_starter = !libraries.is_empty() && starter.is_none();
        Ok(Self { path: path.into(), archive: archive.into(), resources, versions, lacks_starter })
    }

    pub fn has(&self, path: &Path) -> bool {
        self.entry(path).is_some()
    }

    pub fn has_folder(&self, path: &Path) -> bool {
        let folder = resource_name(path) + "/";
        let next = self.resources.entries.range(folder.clone()..).next();
        next.is_some_and(|(name, _)| name.starts_with(&folder))
    }

    /// At most `limit` bytes of a resource.
    pub fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let entry = self.entry(path).ok_or(io::ErrorKind::NotFound)?;
        let mut archive = self.archive.borrow_mut();
        let Some(library) = &entry.library else {
            return read_up_to(archive.by_name(&entry.name)?, limit);
        };
        let mut library = ZipArchive::new(Cursor::new(library_bytes(&mut archive, library)?))?;
        read_up_to(library.by_name(&entry.name)?, limit)
    }

    /// Such as `shop.jar!/BOOT-INF/classes/application.yml`.
    pub fn describe(&self, path: &Path) -> String {
        let inside = match self.entry(path) {
            Some(Entry { library: Some(library), name }) => format!("{library}!/{name}"),
            Some(Entry { library: None, name }) => name.clone(),
            None => resource_name(path),
        };
        format!("{}!/{inside}", self.path.display())
    }

    fn entry(&self, path: &Path) -> Option<&Entry> {
        self.resources.entries.get(&resource_name(path))
    }
}

impl Resources {
    fn add(
        &mut self,
        archive: &ZipArchive<impl Read + Seek>,
        library: Option<&str>,
        folder: &str,
    ) -> io::Result<()> {
        let names = archive.file_names().flatten();
        for name in names.filter(|name| !name.ends_with(".class") && !name.ends_with('/')) {
            let Some(resource) = name.strip_prefix(folder) else { continue };
            self.name_bytes += name.len() + library.map_or(0, str::len);
            if self.name_bytes > MAX_NAME_BYTES {
                return Err(io::Error::other("the names of its resources come to over 32 MiB"));
            }
            let entry = Entry { library: library.map(str::to_owned), name: name.to_string() };
            self.entries.entry(resource.to_owned()).or_insert(entry);
        }
        Ok(())
    }
}

fn library_bytes(archive: &mut ZipArchive<impl Read + Seek>, name: &str) -> io::Result<Vec<u8>> {
    let bytes = read_up_to(archive.by_name(name)?, MAX_LIBRARY + 1)?;
    if bytes.len() as u64 > MAX_LIBRARY {
        return Err(io::Error::other(format!("{name} is larger than 512 MiB")));
    }
    Ok(bytes)
}

/// With `.` and `..` worked out, and slashes on every system.
fn resource_name(path: &Path) -> String {
    let mut parts = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(part) => parts.push(part.to_string_lossy()),
            Component::ParentDir => drop(parts.pop()),
            _ => {}
        }
    }
    parts.join("/")
}

/// The version in a name such as `BOOT-INF/lib/redisson-3.52.0.jar`, if it is that of `artifact`.
fn version_in(library: &str, artifact: &str) -> Option<Version> {
    let file = library.rsplit('/').next()?.strip_suffix(".jar")?;
    Version::parse(file.strip_prefix(artifact)?.strip_prefix('-')?)
}

fn manifest_version(archive: &mut ZipArchive<impl Read + Seek>) -> io::Result<Option<Version>> {
    let Some(index) = archive.index_for_name("META-INF/MANIFEST.MF") else { return Ok(None) };
    let manifest = read_up_to(archive.by_index(index)?, MAX_MANIFEST)?;
    let manifest = String::from_utf8_lossy(&manifest);
    let version = manifest.lines().find_map(|line| line.strip_prefix("Spring-Boot-Version:"));
    Ok(version.and_then(Version::parse))
}
