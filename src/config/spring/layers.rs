//! Stacks the documents that Spring would use: the file's, its imports' and its profiles'.

use std::collections::{BTreeSet, VecDeque};
use std::path::PathBuf;

use super::locations::{self, Base, XML};
use super::profile;
use crate::config::input::Input;
use crate::config::source::document::{self, Document};
use crate::config::source::files::{EXTENSIONS, Place};
use crate::config::source::{properties, yaml};
use crate::config::version::Version;
use crate::config::view::{self, View, ignoring};
use crate::{Error, Result};

pub(super) const ACTIVE: &str = "spring.profiles.active";
const INCLUDE: &str = "spring.profiles.include";
const IMPORT: &str = "spring.config.import";
const IMPORT_VARIABLE: &str = "SPRING_CONFIG_IMPORT";
/// The settings that tie a document to profiles. The second is the spelling before Boot 2.4.
const CONDITIONS: [&str; 2] = ["spring.config.activate.on-profile", "spring.profiles"];
const PLATFORM: &str = "spring.config.activate.on-cloud-platform";
const CHOSEN_PLATFORM: &str = "spring.main.cloud-platform";
/// Variables by which Spring may find itself on another platform than Kubernetes.
const OTHER_PLATFORMS: [&str; 7] = [
    "VCAP_APPLICATION",
    "VCAP_SERVICES",
    "DYNO",
    "HC_LANDSCAPE",
    "NOMAD_ALLOC_ID",
    "WEBSITE_SITE_NAME",
    "AWS_EXECUTION_ENV",
];
const LEGACY: &str = "spring.config.use-legacy-processing";

const MAX_FILES: usize = 64;
const MAX_PROFILES: usize = 64;
const TOO_MANY_PROFILES: &str = "comes to over 64 profiles";
const MAX_DOCUMENTS: usize = 1000;

/// What a loading has come across, even if it then fails.
#[derive(Default)]
pub(super) struct Seen {
    pub files: BTreeSet<PathBuf>,
    pub profiles: Vec<String>,
}

/// The active documents, weakest first.
pub(super) fn load(input: &Input, seen: &mut Seen) -> Result<Vec<Document>> {
    refuse_import_variable(input)?;
    let unconditional = Stack::build(input, None, &mut seen.files)?.layers;
    let view = View::spring(input, &unconditional);
    // A platform that a file chooses counts for the documents before that one too.
    if input.variables.relaxed(CHOSEN_PLATFORM).is_none()
        && let Some(platform) = view.text(CHOSEN_PLATFORM)?
    {
        let mut input = input.clone();
        input.variables.set(CHOSEN_PLATFORM.into(), platform);
        return load(&input, seen);
    }
    let has_switch = |boot| (Version(2, 4, 0)..Version(3, 0, 0)).contains(&boot);
    if input.versions.boot.is_none_or(has_switch) && view.flag(LEGACY)? == Some(true) {
        let what = "brings back the order of Spring Boot 2.3; pass `--boot-version 2.3`";
        return Err(view.error(LEGACY, what));
    }
    let chosen = view.list(ACTIVE)?;
    // In quotes or in properties, Maven's placeholder parses, and would select nothing.
    if chosen.iter().any(|name| name.starts_with('@')) {
        let what = "is a Maven placeholder; choose with `--profile` (`ConfigFile::profile`)";
        return Err(view.error(ACTIVE, what));
    }
    let mut wanted = [included(input, &unconditional)?, chosen].concat();
    if wanted.is_empty() {
        wanted = view.list("spring.profiles.default")?;
    }
    if wanted.is_empty() {
        wanted.push("default".to_owned());
    }

    let active = &mut seen.profiles;
    loop {
        activate(view, wanted, active)?;
        let stack = Stack::build(input, Some(active), &mut seen.files)?;
        // Before Boot 2.4, a profile's own documents could include further profiles.
        wanted = included(input, &stack.layers)?;
        wanted.retain(|name| !active.contains(name));
        if wanted.is_empty() {
            stack.refuse_unknown_profiles(view)?;
            return Ok(stack.layers);
        }
    }
}

/// The error for a source that only Java reads. `name` is what a user ignores it by.
pub(super) fn refusal(source: impl std::fmt::Display, name: &str) -> Error {
    Error::invalid(format_args!(
        "{source} may change where Java goes, and this client does not read it; give any Redis \
         settings from there as environment variables such as SPRING_DATA_REDIS_HOST, and skip it \
         with {}",
        ignoring(name)
    ))
}

fn refuse_import_variable(input: &Input) -> Result<()> {
    let names = [IMPORT.to_owned(), format!("{IMPORT}[0]")];
    let mut imports = names.iter().filter_map(|name| input.variables.relaxed(name));
    if imports.any(|text| !text.trim().is_empty()) && !input.ignores(IMPORT_VARIABLE) {
        return Err(refusal(format_args!("the variable {IMPORT_VARIABLE}"), IMPORT_VARIABLE));
    }
    Ok(())
}

/// The included profiles. Unlike with other lists, those of all documents count, the strongest first.
fn included(input: &Input, layers: &[Document]) -> Result<Vec<String>> {
    let view = View::spring(input, layers);
    let mut names = view.list(INCLUDE)?;
    for document in layers.iter().rev() {
        for item in written(input, document, INCLUDE)? {
            names.extend(view::split(&view.check(INCLUDE, view.fill(INCLUDE, &item)?)?));
            if names.len() > MAX_PROFILES * MAX_DOCUMENTS {
                return Err(view.error(INCLUDE, TOO_MANY_PROFILES));
            }
        }
    }
    Ok(names)
}

/// A document's own items, with placeholders as they stand.
fn written(input: &Input, document: &Document, name: &str) -> Result<Vec<String>> {
    View::plain(input, std::slice::from_ref(document)).items(name)
}

/// Appends each profile, followed by the members of its group.
fn activate(view: View, wanted: Vec<String>, active: &mut Vec<String>) -> Result<()> {
    for name in wanted {
        if !active.contains(&name) {
            if active.len() == MAX_PROFILES {
                return Err(view.error(ACTIVE, TOO_MANY_PROFILES));
            }
            let members = view.list(&group(&name))?;
            active.push(name);
            activate(view, members, active)?;
        }
    }
    Ok(())
}

fn platform(view: View) -> Result<String> {
    let variable = |name| view.input.variables.relaxed(name);
    if let Some(chosen) = variable(CHOSEN_PLATFORM) {
        return Ok(chosen);
    }
    if let Some(sign) = OTHER_PLATFORMS.into_iter().find(|name| variable(name).is_some()) {
        let cure = "name the platform in the variable SPRING_MAIN_CLOUDPLATFORM";
        return Err(view.error(PLATFORM, format_args!("is in doubt, since {sign} is set; {cure}")));
    }
    Ok(if variable("KUBERNETES_SERVICE_HOST").is_some() { "kubernetes" } else { "none" }.into())
}

fn group(profile: &str) -> String {
    format!("spring.profiles.group.{profile}")
}

struct Stack<'a> {
    input: &'a Input<'a>,
    /// The active profiles. `None` while they are being worked out, from the documents that need none.
    active: Option<&'a [String]>,
    layers: Vec<Document>,
    read: BTreeSet<PathBuf>,
    /// Imports whose profiles' files are still to come.
    imported: VecDeque<Base<'a>>,
    /// The profiles that a document or a file's name mentions.
    known: BTreeSet<String>,
}

impl<'a> Stack<'a> {
    fn build(
        input: &'a Input<'a>,
        active: Option<&'a [String]>,
        seen: &mut BTreeSet<PathBuf>,
    ) -> Result<Self> {
        let (layers, read, imported) = Default::default();
        let known = input.own_profile().into_iter().collect();
        let mut stack = Self { input, active, layers, read, imported, known };
        let outcome = stack.add_all();
        seen.append(&mut stack.read);
        outcome.map(|()| stack)
    }

    fn add_all(&mut self) -> Result<()> {
        for group in locations::groups(self.input)? {
            for base in &group {
                for place in base.files.iter().filter(|it| !base.is_optional || it.is_file()) {
                    self.add(place)?;
                }
            }
            // In a group, any profile's file is stronger than any base file, be that an import.
            self.add_profiles(&group)?;
            while let Some(base) = self.imported.pop_front() {
                self.add_profiles(&[base])?;
            }
        }
        Ok(())
    }

    fn add_profiles(&mut self, bases: &[Base<'a>]) -> Result<()> {
        for profile in self.active.unwrap_or_default() {
            for place in bases.iter().flat_map(|base| base.of_profile(profile)) {
                self.known.insert(profile.clone());
                self.add(&place)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, place: &Place<'a>) -> Result<()> {
        if !self.read.insert(place.identity()) {
            return Ok(());
        }
        if place.format() == XML {
            let name = place.file_name();
            return if self.input.ignores(&name) { Ok(()) } else { Err(refusal(place, &name)) };
        }
        let origin = place.to_string();
        let documents = if place.is_properties() {
            properties::parse(&origin, &place.bytes()?)?
        } else {
            yaml::parse(&origin, &place.text()?, yaml::Repeats::Merge)?
        };
        if self.read.len() > MAX_FILES || self.layers.len() + documents.len() > MAX_DOCUMENTS {
            let what = "makes over 64 files or 1,000 documents";
            return Err(Error::invalid(format_args!("{origin} {what}")));
        }
        for document in documents {
            if self.applies(&document)? {
                let imports = written(self.input, &document, IMPORT)?;
                self.layers.push(document);
                if !locations::is_before_2_4(self.input) {
                    imports.iter().try_for_each(|imports| self.import(place, imports))?;
                }
            }
        }
        Ok(())
    }

    fn applies(&mut self, document: &Document) -> Result<bool> {
        let view = View::plain(self.input, std::slice::from_ref(document));
        let mut applies = match view.text(PLATFORM)? {
            Some(wanted) => document::key(&wanted) == document::key(&platform(view)?),
            None => true,
        };
        for name in CONDITIONS {
            let mut outcomes = Vec::new();
            for expression in view.list(name)? {
                self.known.extend(profile::tokens(&expression).map(str::to_owned));
                let outcome = profile::matches(&expression, self.active.unwrap_or_default());
                outcomes.push(outcome.ok_or_else(|| view.error(name, "is no profile expression"))?);
            }
            applies &= outcomes.is_empty() || (self.active.is_some() && outcomes.contains(&true));
        }
        Ok(applies)
    }

    fn import(&mut self, from: &Place<'a>, imports: &str) -> Result<()> {
        let view = View::spring(self.input, &self.layers);
        let imports = view.check(IMPORT, view.fill(IMPORT, imports)?)?;
        for import in view::split(&imports) {
            let optional = import.strip_prefix("optional:");
            let resource = optional.unwrap_or(&import);
            // Only a bare name is relative to the file that imports it.
            let place = if resource.contains(':') {
                self.input.locate(resource)
            } else {
                Some(from.beside(resource))
            };
            let what = match place.map(Place::with_hint) {
                _ if resource.contains(['*', ';']) => "has a wildcard or a group".to_owned(),
                Some(place) if !place.exists() && optional.is_some() => continue,
                Some(place) if !place.exists() => format!("names {place}, which is missing"),
                Some(place) if EXTENSIONS.contains(&&*place.format()) => {
                    self.imported.push_back(Base::file(place.clone()));
                    self.add(&place)?;
                    continue;
                }
                _ => "names a source other than a local .yml or .properties file".to_owned(),
            };
            let skip = ignoring(IMPORT);
            return Err(View::spring(self.input, &self.layers).error(
                IMPORT,
                format_args!(
                    "{what}; give any Redis settings from the imports as environment variables such \
                     as SPRING_DATA_REDIS_HOST, and skip all imports with {skip}"
                ),
            ));
        }
        Ok(())
    }

    /// Refuses profiles that no file mentions: a mistyped one would quietly lead to the wrong Redis.
    fn refuse_unknown_profiles(&self, view: View) -> Result<()> {
        let asked = &self.input.profiles;
        let is_known = |name: &String| {
            name == "default" || self.known.contains(name) || view.has(&group(name))
        };
        if asked.is_empty() || asked.iter().any(is_known) || self.mentions_active() {
            return Ok(());
        }
        Err(Error::invalid(format_args!(
            "neither {} nor a file beside it has the profile {}; correct the name, or use the \
             profile `default`",
            self.input.path.display(),
            asked.join(" or ")
        )))
    }

    /// Whether a placeholder puts the profile's name to use.
    fn mentions_active(&self) -> bool {
        let placeholder = format!("${{{ACTIVE}");
        let mut values = self.layers.iter().flat_map(|layer| layer.below("spring"));
        values.any(|(key, value)| {
            (key.contains("redis") || key.contains("import")) && value.text.contains(&placeholder)
        })
    }
}
