//! The files that Spring starts from: the one that the caller names, or those in and beside a jar.

use crate::Result;
use crate::config::input::Input;
use crate::config::source::files::{EXTENSIONS, Place};
use crate::config::version::Version;
use crate::config::view::View;

pub(super) const LOCATION: &str = "spring.config.location";
const ADDITIONAL: &str = "spring.config.additional-location";
const NAME: &str = "spring.config.name";

/// Spring's default locations, in its own notation.
const INSIDE: &str = "optional:classpath:/;optional:classpath:/config/";
const BESIDE: &str = "optional:file:./;optional:file:./config/;optional:file:./config/*/";
const BESIDE_BEFORE_2_4: &str =
    "optional:file:./;optional:file:./config/*/;optional:file:./config/";

/// A format that Spring reads, and we refuse.
pub(super) const XML: &str = "xml";

const MAX_LOCATIONS: usize = 256;

/// A file that may have profiles' files beside it, even where it is missing itself.
#[derive(Clone)]
pub(super) struct Base<'a> {
    /// Weakest first. A folder has a candidate for each format.
    pub files: Vec<Place<'a>>,
    pub is_optional: bool,
    /// Whether a profile's file may have another format than it.
    any_format: bool,
}

/// The base files, in Spring's groups. Any file of a later group overrides all files of an earlier
/// one, their profiles' files included.
pub(super) fn groups<'a>(input: &Input<'a>) -> Result<Vec<Vec<Base<'a>>>> {
    let named = Place::on_disk(input.path);
    // Spring's search cannot find a file of another extension.
    let is_found =
        input.path.extension().is_some_and(|it| EXTENSIONS.iter().any(|known| it == *known));
    if input.jar.is_none() && !(input.reads_neighbours && is_found) {
        return Ok(vec![vec![Base { any_format: true, ..Base::file(named) }]]);
    }
    // Only variables can move the files, since no file has been read yet.
    let view = View::spring(input, &[]);
    let or = |name, default: &[&str]| -> Result<Vec<String>> {
        let given = view.list(name)?;
        Ok(if given.is_empty() { default.iter().map(|&text| text.into()).collect() } else { given })
    };
    let stem = input.stem();
    let is_usual = input.jar.is_some() || stem.starts_with("application-");
    let names = or(NAME, &[if is_usual { "application" } else { &stem }])?;
    let beside = if is_before_2_4(input) { BESIDE_BEFORE_2_4 } else { BESIDE };
    let mut groups = Vec::new();
    for (setting, default) in [(LOCATION, &[INSIDE, beside][..]), (ADDITIONAL, &[])] {
        for group in or(setting, default)? {
            let mut bases = Vec::new();
            for location in group.split(';') {
                bases.extend(bases_at(input, setting, location.trim(), &names)?);
                if bases.len() > MAX_LOCATIONS {
                    return Err(view.error(setting, "comes to over 256 locations in a group"));
                }
            }
            groups.push(bases);
        }
    }
    // Before Boot 2.4, a profile's file inside the jar overrode a base file beside it.
    if is_before_2_4(input) {
        return Ok(vec![groups.concat()]);
    }
    Ok(groups)
}

pub(super) fn is_before_2_4(input: &Input) -> bool {
    input.versions.boot.is_some_and(|boot| boot < Version(2, 4, 0))
}

fn bases_at<'a>(
    input: &Input<'a>,
    setting: &str,
    location: &str,
    names: &[String],
) -> Result<Vec<Base<'a>>> {
    let view = View::spring(input, &[]);
    let resource = location.strip_prefix("optional:").unwrap_or(location);
    let is_optional = resource != location;
    let locate = |resource| {
        input.locate(resource).ok_or_else(|| view.error(setting, "names no local file or folder"))
    };
    let (folders, file) = match resource.split_once("*/") {
        Some((parent, file)) => (subfolders(input, &locate(parent)?), file),
        None if resource.ends_with('/') => (vec![locate(resource)?], ""),
        None => return Ok(vec![Base { is_optional, ..Base::file(locate(resource)?.with_hint()) }]),
    };
    let mut bases = Vec::new();
    for folder in folders {
        if !is_optional && folder.jar.is_none() && !folder.exists() {
            return Err(view.error(setting, format_args!("names {folder}, which is missing")));
        }
        if file.is_empty() {
            bases.extend(names.iter().map(|name| Base::in_folder(&folder, name)));
        } else {
            bases.push(Base { is_optional: true, ..Base::file(folder.join(file).with_hint()) });
        }
    }
    Ok(bases)
}

/// The folders in `parent`, weakest first, without those that Kubernetes hides behind `..`.
fn subfolders<'a>(input: &Input, parent: &Place<'a>) -> Vec<Place<'a>> {
    if parent.jar.is_some() {
        return Vec::new();
    }
    let entries = std::fs::read_dir(&parent.path).into_iter().flatten().flatten();
    let shown = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with(".."));
    let mut paths: Vec<_> = shown.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    paths.sort();
    if is_before_2_4(input) {
        paths.reverse();
    }
    paths.into_iter().map(Place::on_disk).collect()
}

impl<'a> Base<'a> {
    pub fn file(place: Place<'a>) -> Self {
        Self { files: vec![place], is_optional: false, any_format: false }
    }

    fn in_folder(folder: &Place<'a>, name: &str) -> Self {
        let formats = EXTENSIONS.into_iter().chain([XML]);
        let files = formats.map(|format| folder.join(&format!("{name}.{format}"))).collect();
        Self { files, is_optional: true, any_format: false }
    }

    /// The files of a profile that exist, weakest first.
    pub fn of_profile(&self, profile: &str) -> Vec<Place<'a>> {
        let mut files = self.files.clone();
        if let Some(file) = files.pop_if(|_| self.any_format) {
            let stem = file.path.file_stem().unwrap_or_default().to_string_lossy();
            files = EXTENSIONS.map(|format| file.beside(&format!("{stem}.{format}"))).into();
        }
        files.iter().map(|file| file.of_profile(profile)).filter(Place::is_file).collect()
    }
}
