//! All that one reading goes by: the caller's choices, the jar, and the versions.

use std::path::{Path, PathBuf};

use super::source::document;
use super::source::files::Place;
use super::source::jar::Jar;
use super::source::placeholder::Variables;
use super::version::Versions;

/// The two properties in which Redisson's starter takes a Redisson file: as text, or by its location.
pub(super) const INLINE: &str = "spring.redis.redisson.config";
pub(super) const FILE: &str = "spring.redis.redisson.file";

#[derive(Clone)]
pub(super) struct Input<'a> {
    pub path: &'a Path,
    pub profiles: Vec<String>,
    pub ignored: &'a [String],
    pub variables: Variables,
    /// What `path` names, if it is a jar.
    pub jar: Option<&'a Jar>,
    pub versions: Versions,
    pub service_dir: Option<PathBuf>,
    /// Whether a plain file's folder stands for a jar's class path, with all of Spring's locations.
    pub reads_neighbours: bool,
}

impl<'a> Input<'a> {
    /// The folder of the file or the jar.
    pub fn folder(&self) -> &'a Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// The file's name without its extension.
    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The service's working directory, as it is given or assumed.
    pub fn start(&self) -> &Path {
        let assumed = if self.jar.is_some() { self.folder() } else { Path::new("") };
        self.service_dir.as_deref().unwrap_or(assumed)
    }

    /// The profile whose file the caller has named, if any.
    pub fn own_profile(&self) -> Option<String> {
        self.stem().strip_prefix("application-").filter(|_| self.jar.is_none()).map(str::to_owned)
    }

    /// Whether the caller has said to ignore the setting `name`. An ignored name matches any part
    /// of it. But a service's own names, such as `redisson.config`, often end as the starter's do,
    /// so names of those two kinds match only from their start.
    pub fn ignores(&self, name: &str) -> bool {
        let key = format!(".{}.", document::key(name));
        self.ignored.iter().any(|ignored| {
            let from_start = ignored.contains("redisson") || [INLINE, FILE].contains(&name);
            key.find(&format!(".{ignored}.")).is_some_and(|at| at == 0 || !from_start)
        })
    }

    /// Where a Java resource is, or none if it is neither a local file nor in the jar.
    pub fn locate(&self, resource: &str) -> Option<Place<'a>> {
        let from_start = |path| Place::on_disk(self.start().join(path));
        Some(match (resource.split_once(':'), self.jar) {
            (Some(("file", path)), _) => from_start(path.strip_prefix("//").unwrap_or(path)),
            (Some(("classpath", path)), Some(jar)) => Place::in_jar(jar, path),
            (Some(("classpath", path)), None) => Place::on_disk(self.in_source_tree(path)),
            // One letter is a Windows drive.
            (Some((scheme, _)), _) if scheme.len() > 1 => return None,
            (_, Some(jar)) if jar.has(Path::new(resource)) => Place::in_jar(jar, resource),
            (_, Some(_)) => from_start(resource),
            (_, None) => Place::on_disk(self.folder().join(resource)),
        })
    }

    /// Where a `classpath:` resource is when there is no jar. Spring's file is at the root of the
    /// class path or in `config/`, so the root is the file's folder or the one above.
    fn in_source_tree(&self, resource: &str) -> PathBuf {
        let (folder, resource) = (self.folder(), resource.trim_start_matches('/'));
        let above = folder.parent().filter(|_| folder.ends_with("config"));
        let rooted = above.map(|root| root.join(resource)).filter(|path| path.exists());
        rooted.unwrap_or_else(|| folder.join(resource))
    }
}
