//! Finds class files in jars, in the jars inside those, and in folders.

use std::collections::BTreeMap;
use std::error::Error;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use zip::ZipArchive;

use super::classfile::annotation::Annotations;
use super::classfile::{self, ClassFile, Header};
use crate::error::{CodecError, Result, bail, error};

const MAX_CLASS: u64 = 16 << 20;
/// The limit for all jars together, since they are held in memory.
const MAX_JARS: u64 = 2 << 30;
const MAX_FOLDERS: usize = 64;
const MAX_BUNDLES: usize = 8;
const CLASS_FOLDERS: [&str; 2] = ["BOOT-INF/classes/", "WEB-INF/classes/"];

#[derive(Clone)]
enum Location {
    File(PathBuf),
    Entry { jar: usize, index: usize },
}

/// Only the jars directly inside a named jar are searched.
#[derive(Clone, Copy, PartialEq)]
enum Nesting {
    Outermost,
    Inner,
}

/// The compiled classes of a Java service, from which schemas are made. Needs the feature `jar`.
///
/// It does in a program what the command `redisson-queue schema` does, and needs no JVM. A build script
/// can make the schema and the Rust types from the service's jar:
///
/// ```no_run
/// use redisson_queue_codec::ClassPath;
///
/// let mut classes = ClassPath::default();
/// classes.add("shop.jar")?;
/// let made = classes.make_schema(&["com.shop.Order"])?;
/// for warning in classes.skipped().iter().chain(&made.warnings) {
///     println!("cargo::warning={warning}");
/// }
/// let out = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
/// std::fs::write(out.join("order.schema"), &made.text)?;
/// std::fs::write(out.join("shop.rs"), made.schema.rust_types())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A test can check that a stored schema still matches the jar:
///
/// ```no_run
/// use redisson_queue_codec::ClassPath;
///
/// let mut classes = ClassPath::default();
/// classes.add("shop.jar")?;
/// let text = std::fs::read_to_string("order.schema")?;
/// let check = classes.check_schema(&text, &["com.shop.Order"])?;
/// assert!(check.differences.is_empty(), "order.schema is stale: {:#?}", check.differences);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct ClassPath {
    jars: Vec<ZipArchive<Cursor<Vec<u8>>>>,
    jar_bytes: u64,
    /// By name, each with its *unit*: the number of the jar or folder that has it.
    classes: BTreeMap<String, (Location, usize)>,
    units: usize,
    /// The units that the user named, as opposed to jars inside those.
    own_units: Vec<usize>,
    /// For each unit that has been searched, the direct subtypes of each class.
    subtypes: BTreeMap<usize, BTreeMap<String, Vec<String>>>,
    parsed: BTreeMap<String, Arc<ClassFile>>,
    /// For each annotation that has been met, the Jackson annotations that it stands for.
    bundles: BTreeMap<String, Annotations>,
    skipped: Vec<String>,
}

/// An error of the file system or of a jar, with all its causes.
fn failure(error: impl Error) -> CodecError {
    let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
    CodecError::new(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
}

fn read_limited(input: impl Read, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if input.take(limit + 1).read_to_end(&mut bytes).map_err(failure)? as u64 > limit {
        bail!("it is over the limit of {} MiB", limit >> 20);
    }
    Ok(bytes)
}

impl ClassPath {
    /// Adds the classes in a jar, a Spring Boot jar, a war, or a folder of class files. Of two classes
    /// with one name, the one that was added first counts.
    ///
    /// # Errors
    ///
    /// If `path` cannot be read, is neither a jar nor a folder, or brings all jars together to over 2 GiB.
    pub fn add(&mut self, path: impl AsRef<Path>) -> Result<(), CodecError> {
        let path = path.as_ref();
        self.add_unit(path).map_err(|cause| error!("cannot read {}: {cause}", path.display()))
    }

    /// One sentence for each file that [`add`](Self::add) has passed over: a damaged class file in a
    /// folder, or a damaged jar inside a jar.
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }

    /// Whether the class with this full name is here.
    #[doc(hidden)]
    pub fn has(&self, name: &str) -> bool {
        self.classes.contains_key(name)
    }

    /// The full name of each class, as `Class.getName` spells it.
    #[doc(hidden)]
    pub fn full_names(&self, classes: &[impl AsRef<str>]) -> Result<Vec<String>> {
        classes.iter().map(|name| self.full_name(name.as_ref())).collect()
    }

    fn add_unit(&mut self, path: &Path) -> Result<()> {
        self.units += 1;
        self.own_units.push(self.units);
        if path.is_dir() {
            self.add_folder(path, self.units, 0)
        } else {
            self.add_jar(fs::File::open(path).map_err(failure)?, Nesting::Outermost)
        }
    }

    fn add_folder(&mut self, folder: &Path, unit: usize, depth: usize) -> Result<()> {
        if depth > MAX_FOLDERS {
            bail!("its folders are nested over {MAX_FOLDERS} deep");
        }
        let mut entries = fs::read_dir(folder)
            .and_then(Iterator::collect::<io::Result<Vec<_>>>)
            .map_err(failure)?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let path = entry.path();
            if entry.file_type().map_err(failure)?.is_dir() {
                self.add_folder(&path, unit, depth + 1)?;
            } else if path.extension().is_some_and(|extension| extension == "class") {
                // A class file has its class's full name, so the user may give any folder above the
                // package.
                let bytes = read_limited(fs::File::open(&path).map_err(failure)?, MAX_CLASS)?;
                match classfile::header(&bytes) {
                    Ok(Header { name, .. }) => {
                        _ = self.classes.entry(name).or_insert((Location::File(path), unit))
                    }
                    Err(cause) => {
                        self.skipped.push(format!("{} is skipped: {cause}", path.display()))
                    }
                }
            }
        }
        Ok(())
    }

    fn add_jar(&mut self, input: impl Read, nesting: Nesting) -> Result<()> {
        let bytes = read_limited(input, MAX_JARS - self.jar_bytes)?;
        self.jar_bytes += bytes.len() as u64;
        let archive = ZipArchive::new(Cursor::new(bytes))
            .map_err(|cause| error!("it is not a jar or a folder: {}", failure(cause)))?;
        let jar = self.jars.len();
        let unit = self.units;
        let mut nested = Vec::new();
        self.jars.push(archive);
        for index in 0..self.jars[jar].len() {
            let entry = self.jars[jar].by_index_raw(index).map_err(failure)?;
            let path = String::from_utf8_lossy(entry.name_raw()).into_owned();
            let inside =
                CLASS_FOLDERS.iter().find_map(|folder| path.strip_prefix(folder)).unwrap_or(&path);
            if let Some(name) =
                inside.strip_suffix(".class").filter(|name| !name.starts_with("META-INF/"))
            {
                self.classes
                    .entry(name.replace('/', "."))
                    .or_insert((Location::Entry { jar, index }, unit));
            } else if nesting == Nesting::Outermost && path.ends_with(".jar") {
                nested.push((index, path));
            }
        }
        for (index, path) in nested {
            let entry = self.jars[jar].by_index(index).map_err(failure)?;
            let bytes = read_limited(entry, MAX_JARS - self.jar_bytes);
            self.units += 1;
            if let Err(cause) = bytes.and_then(|bytes| self.add_jar(&bytes[..], Nesting::Inner)) {
                self.skipped.push(format!("{path} is skipped: {cause}"));
            }
        }
        Ok(())
    }

    /// Takes a binary name, a name with dots before nested classes, or a simple one.
    fn full_name(&self, given: &str) -> Result<String> {
        if self.has(given) {
            return Ok(given.to_owned());
        }
        let dotted = |name: &str| format!(".{}", name.replace(['$', '/'], "."));
        let ending = |end: &str| -> Vec<_> {
            let matching = self.classes.keys().filter(|name| dotted(name).ends_with(end));
            matching.take(10).cloned().collect()
        };
        let wanted = dotted(given.trim_end_matches(".class"));
        match (&ending(&wanted)[..], &ending(&wanted[wanted.rfind('.').unwrap_or(0)..])[..]) {
            ([only], _) => Ok(only.clone()),
            (_, []) => {
                bail!("there is no class {given} among the {} that were found", self.classes.len())
            }
            (_, near) => {
                bail!("there is no one class {given}; did you mean {}?", near.join(" or "))
            }
        }
    }

    fn bytes(&mut self, location: &Location) -> Result<Vec<u8>> {
        match location {
            Location::File(path) => read_limited(fs::File::open(path).map_err(failure)?, MAX_CLASS),
            Location::Entry { jar, index } => {
                read_limited(self.jars[*jar].by_index(*index).map_err(failure)?, MAX_CLASS)
            }
        }
    }

    fn parse(&mut self, name: &str) -> Result<Option<ClassFile>> {
        let Some((location, _)) = self.classes.get(name).cloned() else { return Ok(None) };
        let class = self.bytes(&location).and_then(|bytes| ClassFile::parse(&bytes));
        class.map(Some).map_err(|cause| error!("cannot read the class {name}: {cause}"))
    }

    pub(super) fn class(&mut self, name: &str) -> Result<Option<Arc<ClassFile>>> {
        if let Some(class) = self.parsed.get(name) {
            return Ok(Some(class.clone()));
        }
        let Some(mut class) = self.parse(name)? else { return Ok(None) };
        for annotations in class.all_annotations() {
            self.expand_bundles(annotations, 0);
        }
        Ok(Some(self.parsed.entry(name.to_owned()).or_insert(Arc::new(class)).clone()))
    }

    /// Adds the annotations that a *bundle* stands for: an application's own annotation that has
    /// `@JacksonAnnotationsInside`.
    fn expand_bundles(&mut self, annotations: &mut Annotations, depth: usize) {
        for name in annotations.names() {
            if depth < MAX_BUNDLES && !self.bundles.contains_key(&name) {
                // The empty entry ends a cycle. Java too passes over an annotation that it cannot load.
                self.bundles.insert(name.clone(), Annotations::default());
                let own = self.parse(&name).ok().flatten().map(|class| class.annotations);
                if let Some(mut inside) = own.filter(Annotations::is_bundle) {
                    self.expand_bundles(&mut inside, depth + 1);
                    self.bundles.insert(name.clone(), inside);
                }
            }
            if let Some(inside) = self.bundles.get(&name) {
                annotations.inherit(inside);
            }
        }
    }

    /// The direct subtypes that are in the application itself, or in the same library as `name`.
    pub(super) fn subtypes(&mut self, name: &str) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for unit in
            self.own_units.clone().into_iter().chain(self.classes.get(name).map(|(_, unit)| *unit))
        {
            if !self.subtypes.contains_key(&unit) {
                let index = self.index(unit)?;
                self.subtypes.insert(unit, index);
            }
            found.extend(self.subtypes[&unit].get(name).into_iter().flatten().cloned());
        }
        Ok(found)
    }

    /// The direct subtypes of each class, among the classes of one unit. Anonymous ones are left out.
    fn index(&mut self, unit: usize) -> Result<BTreeMap<String, Vec<String>>> {
        let in_unit = self.classes.values().filter(|(_, owner)| *owner == unit);
        let locations: Vec<_> = in_unit.map(|(location, _)| location.clone()).collect();
        let mut index = BTreeMap::<_, Vec<_>>::new();
        for location in locations {
            // A damaged class is passed over. If a payload has an object of it, decoding fails and names
            // the class.
            let Ok(Header { name, parents }) = classfile::header(&self.bytes(&location)?) else {
                continue;
            };
            let anonymous = name
                .rsplit_once('$')
                .is_some_and(|(_, last)| last.starts_with(|c: char| c.is_ascii_digit()));
            for parent in parents.into_iter().filter(|_| !anonymous) {
                index.entry(parent).or_default().push(name.clone());
            }
        }
        Ok(index)
    }
}

impl fmt::Debug for ClassPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClassPath").field("classes", &self.classes.len()).finish_non_exhaustive()
    }
}
