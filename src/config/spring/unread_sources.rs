//! Spring's sources that we do not follow. Where one of them may lead Java elsewhere, we refuse.
//!
//! Most are tried: the files are read once more as if that source counted, and must lead to the same
//! place. So a source that has nothing to do with Redis is no obstacle.

use std::iter::once;
use std::path::{Path, PathBuf};

use super::layers::{ACTIVE, refusal};
use super::locations::LOCATION;
use super::reading::Reading;
use crate::config::input::Input;
use crate::config::loaded::LoadedConfig;
use crate::config::source::files::{EXTENSIONS, Place};
use crate::config::source::placeholder::variable_name;
use crate::config::source::yaml;
use crate::config::view::ignoring;
use crate::{Error, Result};

/// The variables with Java's options: those that the JVM reads, and those that start scripts pass on.
const JAVA_OPTIONS: [&str; 5] =
    ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "JAVA_OPTS", "CATALINA_OPTS", "_JAVA_OPTIONS"];
const JSON_VARIABLE: &str = "SPRING_APPLICATION_JSON";
const SERVICE_DIR: &str = "`--service-dir` (`ConfigFile::service_dir`)";

/// Where a servlet container finds init parameters and JNDI entries.
const SERVLET_FILES: [&str; 2] = ["WEB-INF/web.xml", "META-INF/context.xml"];
const DEVTOOLS_FILES: [&str; 2] =
    [".config/spring-boot/spring-boot-devtools", ".spring-boot-devtools"];

/// Fails if any such source may lead Java elsewhere than `ours`, the config from `reading` of `input`.
pub(super) fn refuse_all(input: &Input, ours: &LoadedConfig, reading: &Reading) -> Result<()> {
    let mut input = input.clone();
    if input.jar.is_none() && !input.ignores(LOCATION) {
        input = with_neighbours(input, ours, reading)?;
    }
    let mut input = with_java_options(input, ours, |input| Reading::of(input).config)?;
    if let Some(json) = input.variables.relaxed("spring.application.json")
        && !input.ignores(JSON_VARIABLE)
    {
        for document in yaml::parse(JSON_VARIABLE, &json, yaml::Repeats::Merge)? {
            for (_, value) in document.all() {
                input.variables.set(value.name.clone(), value.text.clone());
            }
        }
        if !ours.agrees_with(&Reading::of(&input).config) {
            return Err(refusal(format_args!("the variable {JSON_VARIABLE}"), JSON_VARIABLE));
        }
    }
    let widest = Reading::of(&input);
    refuse_javas_files(&input, &widest.seen.profiles)?;
    refuse_other_service_dirs(&input, ours, &widest)
}

/// Adds the system properties in Java's options, provided that `read` still gives `ours`.
pub(crate) fn with_java_options<'a>(
    mut input: Input<'a>,
    ours: &LoadedConfig,
    read: impl Fn(&Input) -> Result<LoadedConfig>,
) -> Result<Input<'a>> {
    for variable in JAVA_OPTIONS {
        let options = input.variables.relaxed(variable).filter(|_| !input.ignores(variable));
        let words = words(&options.unwrap_or_default());
        let properties: Vec<_> =
            words.iter().filter_map(|word| word.strip_prefix("-D")?.split_once('=')).collect();
        for &(name, value) in &properties {
            input.variables.set(name.into(), value.into());
        }
        let sets =
            |wanted| properties.iter().any(|it| variable_name(it.0) == variable_name(wanted));
        let names_file =
            |word: &String| word.starts_with('@') || word.starts_with("-XX:VMOptionsFile");
        let source = format!("the variable {variable}");
        // Which of the JSON's quotes reach Spring depends on the script that starts Java.
        if words.iter().any(names_file) || sets(JSON_VARIABLE) {
            return Err(refusal(source, variable));
        }
        if !(properties.is_empty() || ours.agrees_with(&read(&input))) {
            let error = refusal(source, variable);
            if sets(ACTIVE) && input.profiles.is_empty() {
                let cure =
                    "or pass the profiles that it names to `--profile` (`ConfigFile::profile`)";
                return Err(Error::invalid(format_args!("{error}; {cure}")));
            }
            return Err(error);
        }
    }
    Ok(input)
}

/// Splits options as the JVM does: quotes keep spaces, and unlike in a shell nothing is an escape.
fn words(options: &str) -> Vec<String> {
    const QUOTES: [char; 2] = ['"', '\''];
    let mut open = None;
    let ends_word = |c: char| {
        if QUOTES.contains(&c) && open.is_none_or(|quote| quote == c) {
            open = open.xor(Some(c));
        }
        open.is_none() && c.is_whitespace()
    };
    options.split(ends_word).map(|word| word.replace(QUOTES, "")).collect()
}

/// Has `input` also read the files that Spring would find beside a plain file. Fails unless they
/// still give `ours`.
fn with_neighbours<'a>(
    mut input: Input<'a>,
    ours: &LoadedConfig,
    reading: &Reading,
) -> Result<Input<'a>> {
    input.reads_neighbours = true;
    let mut theirs = Reading::of(&input);
    // To name a profile's file chooses that profile, unless the service has it among its own.
    if let Some(profile) = input.own_profile().filter(|it| !theirs.seen.profiles.contains(it)) {
        input.profiles.push(profile);
        theirs = Reading::of(&input);
    }
    if ours.agrees_with(&theirs.config) {
        return Ok(input);
    }
    let why = match (&theirs.config, theirs.first_file_beyond(reading)) {
        (Err(error), _) => error.to_string(),
        (_, Some(file)) => format!("{} counts too, and changes the settings", file.display()),
        (Ok(_), None) => "its variables SPRING_CONFIG_* lead to other settings".to_owned(),
    };
    Err(Error::invalid(format_args!(
        "Spring would not go by {} alone: {why}. Name the service's jar, or a base file and its \
         `--profile`; or read this file alone with {}",
        input.path.display(),
        ignoring(LOCATION)
    )))
}

fn absolute(folder: &Path) -> Option<PathBuf> {
    folder.join(".").canonicalize().ok()
}

/// A copy of `input` for each other directory in which the service may run: ours, the file's, and
/// those above that. Spring finds files by its working directory.
fn in_other_service_dirs<'a>(input: &Input<'a>) -> Vec<Input<'a>> {
    let (assumed, here) = (absolute(input.start()), absolute(Path::new("")));
    let folder = absolute(input.folder());
    let others = here.as_deref().into_iter().chain(folder.iter().flat_map(|it| it.ancestors()));
    others
        .filter(|other| input.service_dir.is_none() && Some(*other) != assumed.as_deref())
        .map(|other| Input { service_dir: Some(other.into()), ..input.clone() })
        .collect()
}

fn refuse_other_service_dirs(input: &Input, ours: &LoadedConfig, reading: &Reading) -> Result<()> {
    let here = absolute(Path::new(""));
    for other in in_other_service_dirs(input) {
        let theirs = Reading::of(&other);
        let is_plausible = theirs.first_file_beyond(reading).is_some()
            || (other.service_dir == here && theirs.config.is_ok());
        if is_plausible && !ours.agrees_with(&theirs.config) {
            return Err(Error::invalid(format_args!(
                "{} gives other settings to a service that runs in {} than to one that runs in {}; \
                 say where it runs with {SERVICE_DIR}",
                input.path.display(),
                absolute(input.start()).as_deref().unwrap_or(input.start()).display(),
                other.start().display()
            )));
        }
    }
    Ok(())
}

/// Adds to the error of `reading` a directory that has files which it lacked.
pub(super) fn suggest_service_dir(error: Error, input: &Input, reading: &Reading) -> Error {
    let has_more = |other: &Input| Reading::of(other).first_file_beyond(reading).is_some();
    let Some(other) = in_other_service_dirs(input).into_iter().find(has_more) else { return error };
    Error::invalid(format_args!(
        "{error}. If the service runs in {}, which has more of its files, say so with {SERVICE_DIR}",
        other.start().display()
    ))
}

/// Refuses the files that we cannot even try to read as Spring does, such as `bootstrap.yml`.
fn refuse_javas_files(input: &Input, profiles: &[String]) -> Result<()> {
    let in_each_format = |stem: &str| EXTENSIONS.map(|extension| format!("{stem}.{extension}"));
    let named = Place::on_disk(input.path).identity();
    let inputs = [vec![input.clone()], in_other_service_dirs(input)].concat();
    // Spring Cloud's bootstrap file is there to name a config server.
    let bootstrap = ["classpath:/", "classpath:/config/", "file:./", "file:./config/"]
        .into_iter()
        .flat_map(|folder| in_each_format(&format!("{folder}bootstrap")))
        .flat_map(|resource| inputs.iter().filter_map(move |input| input.locate(&resource)))
        .flat_map(|base| {
            once(base.clone()).chain(profiles.iter().map(move |profile| base.of_profile(profile)))
        })
        .filter(|place| place.is_file() && place.identity() != named);

    let mut others = Vec::new();
    if let Some(jar) = input.jar {
        others.extend(SERVLET_FILES.map(|name| Place::in_jar(jar, name)));
        // The launch script of an executable jar takes options from there.
        others.push(Place::on_disk(input.path.with_extension("conf")));
    } else if let Some(home) = input.variables.relaxed("HOME") {
        let names = DEVTOOLS_FILES.into_iter().flat_map(in_each_format);
        others.extend(names.map(|name| Place::on_disk(Path::new(&home).join(name))));
    }
    let may_matter = |place: &Place| {
        let words = ["redis", "spring.", "spring_"];
        let has_word = |text: String| words.iter().any(|word| text.to_lowercase().contains(word));
        place.is_file() && place.text().map_or(true, has_word)
    };
    let mut found = bootstrap.chain(others.into_iter().filter(may_matter));
    match found.find(|place| !input.ignores(&place.file_name())) {
        Some(place) => Err(refusal(&place, &place.file_name())),
        None => Ok(()),
    }
}
