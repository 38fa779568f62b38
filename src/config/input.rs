//! All that one reading goes by: the caller's choices, the jar, and the versions.

use std::path::{Path, PathBuf};

use super::files::Place;
use super::jar::Jar;
use super::placeholder::Variables;
use super::version::Versions;

#[derive(Clone)]
pub(super) struct Input<'a> {
    pub path: &'a Path,
    pub profiles: &'a [String],
    pub ignored: &'a [String],
    pub variables: Variables,
    /// What `path` names, if it is a jar.
    pub jar: Option<&'a Jar>,
    pub versions: Versions,
}

impl<'a> Input<'a> {
    /// The folder of the file or the jar. A jar's service is taken to be started there.
    pub fn folder(&self) -> &'a Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Where a Java resource is, or none if it is neither a local file nor in the jar.
    pub fn locate(&self, resource: &str) -> Option<Place<'a>> {
        let in_folder = |path| Place::on_disk(self.folder().join(path));
        Some(match (resource.split_once(':'), self.jar) {
            (Some(("file", path)), jar) => {
                let path = path.strip_prefix("//").unwrap_or(path);
                if jar.is_some() { in_folder(path) } else { Place::on_disk(path) }
            }
            (Some(("classpath", path)), Some(jar)) => Place::in_jar(jar, path),
            (Some(("classpath", path)), None) => Place::on_disk(self.in_source_tree(path)),
            // One letter is a Windows drive.
            (Some((scheme, _)), _) if scheme.len() > 1 => return None,
            (_, Some(jar)) if jar.has(Path::new(resource)) => Place::in_jar(jar, resource),
            _ => in_folder(resource),
        })
    }

    /// Spring looks for its file at the root of the class path, and in config/ below it.
    fn in_source_tree(&self, resource: &str) -> PathBuf {
        let (folder, resource) = (self.folder(), resource.trim_start_matches('/'));
        let above = folder.parent().filter(|_| folder.ends_with("config"));
        let rooted = above.map(|root| root.join(resource)).filter(|path| path.exists());
        rooted.unwrap_or_else(|| folder.join(resource))
    }
}
