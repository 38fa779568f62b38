//! Spring's sources that we do not follow. Where one of them may lead Java elsewhere, we refuse.
//!
//! Most are tried: the files are read once more as if that source counted, and must lead to the same
//! place. So a source that has nothing to do with Redis is no obstacle.

use std::path::Path;

use super::files::{EXTENSIONS, Place};
use super::input::Input;
use super::layers::IMPORT;
use super::loaded::LoadedConfig;
use super::locations::LOCATION;
use super::spring::Reading;
use super::view::ignoring;
use super::yaml;
use crate::{Error, Result};

/// Those that the JVM reads, and those that start scripts pass on to it.
const JAVA_OPTIONS: [&str; 5] =
    ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "JAVA_OPTS", "CATALINA_OPTS", "_JAVA_OPTIONS"];
const IMPORT_VARIABLE: &str = "SPRING_CONFIG_IMPORT";
const JSON_VARIABLE: &str = "SPRING_APPLICATION_JSON";

/// Where a servlet container finds init parameters and JNDI entries.
const SERVLET_FILES: [&str; 2] = ["WEB-INF/web.xml", "META-INF/context.xml"];
const DEVTOOLS_FILES: [&str; 2] =
    [".config/spring-boot/spring-boot-devtools", ".spring-boot-devtools"];

/// The error for a source that only Java reads. `name` is what a user ignores it by.
pub(super) fn refusal(source: impl std::fmt::Display, name: &str) -> Error {
    Error::invalid(format_args!(
        "{source} may change where Java goes, and this client does not read it; give any Redis \
         settings from there as environment variables such as SPRING_DATA_REDIS_HOST, and skip it \
         with {}",
        ignoring(name)
    ))
}

/// `reading` is that of `input`, and `ours` is its config.
pub(super) fn refuse_all(input: &Input, ours: &LoadedConfig, reading: &Reading) -> Result<()> {
    refuse_javas_files(input)?;
    refuse_other_service_dirs(input, ours, reading)?;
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
    Ok(())
}

pub(super) fn refuse_import_variable(input: &Input) -> Result<()> {
    let names = [IMPORT.to_owned(), format!("{IMPORT}[0]")];
    let mut imports = names.iter().filter_map(|name| input.variables.relaxed(name));
    if imports.any(|text| !text.trim().is_empty()) && !input.ignores(IMPORT_VARIABLE) {
        return Err(refusal(format_args!("the variable {IMPORT_VARIABLE}"), IMPORT_VARIABLE));
    }
    Ok(())
}

/// Adds the system properties in Java's options, provided that `read` still gives `ours`.
pub(super) fn with_java_options<'a>(
    mut input: Input<'a>,
    ours: &LoadedConfig,
    read: impl Fn(&Input) -> Result<LoadedConfig>,
) -> Result<Input<'a>> {
    for variable in JAVA_OPTIONS {
        let options = input.variables.relaxed(variable).filter(|_| !input.ignores(variable));
        let options = options.unwrap_or_default().replace(['"', '\''], "");
        let words = options.split_whitespace();
        let names_file =
            |word: &str| word.starts_with('@') || word.starts_with("-XX:VMOptionsFile");
        let properties: Vec<_> =
            words.clone().filter_map(|word| word.strip_prefix("-D")?.split_once('=')).collect();
        for &(name, value) in &properties {
            input.variables.set(name.into(), value.into());
        }
        if words.clone().any(names_file)
            || !(properties.is_empty() || ours.agrees_with(&read(&input)))
        {
            return Err(refusal(format_args!("the variable {variable}"), variable));
        }
    }
    Ok(input)
}

/// Makes a plain file one of all that Spring would find, provided that they still give `ours`.
fn with_neighbours<'a>(
    mut input: Input<'a>,
    ours: &LoadedConfig,
    reading: &Reading,
) -> Result<Input<'a>> {
    let stem = input.stem();
    input.profiles.extend(stem.strip_prefix("application-").map(str::to_owned));
    input.reads_neighbours = true;
    let theirs = Reading::of(&input);
    if ours.agrees_with(&theirs.config) {
        return Ok(input);
    }
    let why = match (&theirs.config, theirs.first_file_beyond(reading)) {
        (_, Some(file)) => format!("{} counts too, and changes the settings", file.display()),
        (Err(error), None) => error.to_string(),
        (Ok(_), None) => "its variables SPRING_CONFIG_* lead to other settings".to_owned(),
    };
    Err(Error::invalid(format_args!(
        "Spring would not go by {} alone: {why}. Name the service's jar, or a base file and its \
         `--profile`; or read this file alone with {}",
        input.path.display(),
        ignoring(LOCATION)
    )))
}

/// Spring finds files by its working directory, which may be ours, the file's or one above that.
fn refuse_other_service_dirs(input: &Input, ours: &LoadedConfig, reading: &Reading) -> Result<()> {
    if input.service_dir.is_some() || (input.jar.is_none() && !reading.has_imports) {
        return Ok(());
    }
    let absolute = |path: &Path| path.join(".").canonicalize().ok();
    let (assumed, here) = (absolute(input.start()), absolute(Path::new("")));
    let folder = absolute(input.folder());
    let others = here.as_deref().into_iter().chain(folder.iter().flat_map(|it| it.ancestors()));
    for other in others.filter(|other| Some(*other) != assumed.as_deref()) {
        let theirs = Reading::of(&Input { service_dir: Some(other.into()), ..input.clone() });
        let is_plausible = theirs.first_file_beyond(reading).is_some()
            || (Some(other) == here.as_deref() && theirs.config.is_ok());
        if is_plausible && !ours.agrees_with(&theirs.config) {
            return Err(Error::invalid(format_args!(
                "{} gives other settings to a service that runs in {} than to one that runs in {}; \
                 say where it runs with `--service-dir` (`ConfigFile::service_dir`)",
                input.path.display(),
                assumed.as_deref().unwrap_or(input.start()).display(),
                other.display()
            )));
        }
    }
    Ok(())
}

/// Files that we cannot even try.
fn refuse_javas_files(input: &Input) -> Result<()> {
    let in_each_format = |stem: &str| EXTENSIONS.map(|extension| format!("{stem}.{extension}"));
    let named = Place::on_disk(input.path).identity();
    // Spring Cloud's bootstrap file is there to name a config server.
    let bootstrap = ["classpath:/", "classpath:/config/", "file:./", "file:./config/"]
        .into_iter()
        .flat_map(|folder| in_each_format(&format!("{folder}bootstrap")))
        .filter_map(|resource| input.locate(&resource))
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
