//! Joins accessors into properties, and names and orders those, in the same stages as Jackson.

use std::collections::BTreeMap;

use super::accessors::{Accessor, Role};
use super::{Bean, creator, naming};
use crate::jar::classfile::annotation::Annotations;
use crate::schema::json::Mapper;

/// A property, with all the accessors that belong to it.
#[derive(Clone)]
pub struct Candidate<'a> {
    pub name: String,
    pub accessors: Vec<Accessor<'a>>,
}

impl<'a> Candidate<'a> {
    /// The getter or field that gives the value.
    pub fn reader(&self) -> Option<&Accessor<'a>> {
        let readers = self.accessors.iter().filter(|it| it.is_getter() || it.is_field());
        readers.min_by_key(|accessor| {
            let is_second =
                matches!(accessor.role, Role::Getter(it) if !it.name.starts_with("get"));
            (accessor.rank(), !accessor.is_marked, !accessor.is_visible, is_second)
        })
    }

    /// An annotation on any accessor counts for the whole property.
    pub fn annotations(&self) -> Annotations {
        let mut ranked: Vec<_> = self.accessors.iter().collect();
        ranked.sort_by_key(|accessor| accessor.rank());
        let mut all = Annotations::default();
        for accessor in ranked {
            all.inherit(&accessor.annotations);
        }
        all
    }

    fn any(&self, test: impl Fn(&Accessor<'a>) -> bool) -> bool {
        self.accessors.iter().any(test)
    }

    fn is_named(&self) -> bool {
        self.any(|accessor| accessor.explicit_name.is_some())
    }
}

fn grouped<'a>(named: impl IntoIterator<Item = (String, Accessor<'a>)>) -> Vec<Candidate<'a>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (name, accessor) in named {
        groups.entry(name).or_default().push(accessor);
    }
    groups.into_iter().map(|(name, accessors)| Candidate { name, accessors }).collect()
}

/// The properties that Jackson writes, in its order. The error is the phrase for a refusal.
pub fn collect<'a>(bean: &Bean, mut all: Vec<Accessor<'a>>) -> Result<Vec<Candidate<'a>>, String> {
    let mapper = bean.mapper;
    all.retain(|accessor| !(accessor.is_getter() && mapper.has(&accessor.annotations, "JsonKey")));
    let parameters = creator::parameters(bean, |name| {
        let mut same = all.iter().filter(|it| it.implicit_name.as_deref() == Some(name));
        same.clone().any(|it| it.is_visible) && !same.any(|it| it.is_ignored)
    });
    all.extend(parameters);
    let mut candidates =
        grouped(all.into_iter().filter_map(|it| Some((it.implicit_name.clone()?, it))));
    if mapper == Mapper::Three {
        join_across_case(&mut candidates);
    }
    let open_ended: Vec<_> =
        candidates.iter_mut().filter_map(|it| take_any_getter(bean, it)).collect();
    for candidate in &mut candidates {
        prune(bean, candidate);
    }
    let mut candidates = rename(bean, candidates)?;
    candidates.retain(|candidate| is_written(bean, candidate));
    candidates.sort_by_cached_key(|candidate| place(bean, candidate));
    candidates.extend(open_ended);
    Ok(candidates)
}

/// Takes out what has `@JsonAnyGetter`. If that is a getter that Jackson would not find by itself, the
/// field behind it stays a property as well.
fn take_any_getter<'a>(bean: &Bean, candidate: &mut Candidate<'a>) -> Option<Candidate<'a>> {
    let is_any_getter = |it: &Accessor| bean.mapper.has(&it.annotations, "JsonAnyGetter");
    let position = candidate.accessors.iter().position(is_any_getter)?;
    let found = &candidate.accessors[position];
    let has_field =
        candidate.any(|it| it.is_field() && it.is_visible) && !candidate.any(|it| it.is_ignored);
    Some(match found.role {
        Role::Getter(method) if has_field && !found.is_visible => Candidate {
            name: method.name.clone(),
            accessors: vec![candidate.accessors.remove(position)],
        },
        _ => Candidate {
            name: candidate.name.clone(),
            accessors: std::mem::take(&mut candidate.accessors),
        },
    })
}

/// Jackson 3 takes `getXPos` for the getter of `xPos`, and keeps the field's name.
fn join_across_case(candidates: &mut [Candidate]) {
    for position in 0..candidates.len() {
        let field = &candidates[position];
        let is_odd = field.name.chars().take(2).any(|letter| !letter.is_lowercase());
        let has_method = field.any(|it| matches!(it.role, Role::Getter(_) | Role::Setter));
        if !is_odd || has_method || field.is_named() || field.accessors.is_empty() {
            continue;
        }
        let wanted = field.name.to_lowercase();
        let other = (0..candidates.len()).find(|other| {
            let methods = &candidates[*other];
            *other != position
                && !methods.any(Accessor::is_field)
                && methods.name.to_lowercase() == wanted
        });
        if let Some(other) = other {
            let moved = std::mem::take(&mut candidates[other].accessors);
            candidates[position].accessors.extend(moved);
        }
    }
}

/// Drops the accessors that are ignored or not visible.
fn prune(bean: &Bean, candidate: &mut Candidate) {
    let is_kept =
        !candidate.any(|it| it.is_ignored) || candidate.any(|it| it.is_marked && !it.is_ignored);
    if !is_kept || !candidate.any(|it| it.is_visible) {
        candidate.accessors.clear();
    }
    candidate.accessors.retain(|accessor| !accessor.is_ignored);
    let access = candidate.accessors.iter().find_map(|accessor| {
        let access = bean.mapper.text(&accessor.annotations, "JsonProperty", "access");
        access.filter(|access| *access != "AUTO").map(str::to_owned)
    });
    let has_getter = candidate.any(|it| it.is_getter() && it.is_visible);
    candidate.accessors.retain(|accessor| match access.as_deref() {
        Some("WRITE_ONLY") => false,
        Some("READ_ONLY") => accessor.is_getter() || accessor.is_field(),
        Some(_) => true,
        None => accessor.is_visible || (has_getter && !accessor.is_getter()),
    });
    if bean.mapper == Mapper::Three && is_listed_as_ignored(bean, &candidate.name) {
        candidate.accessors.retain(|accessor| !accessor.is_field());
    }
}

fn rename<'a>(bean: &Bean, candidates: Vec<Candidate<'a>>) -> Result<Vec<Candidate<'a>>, String> {
    let mut named = Vec::new();
    for Candidate { name, accessors } in candidates {
        let mut given: Vec<_> =
            accessors.iter().filter_map(|it| it.explicit_name.clone()).collect();
        given.sort();
        given.dedup();
        for accessor in accessors {
            match (&given[..], &accessor.explicit_name) {
                ([], _) => named.push((name.clone(), accessor)),
                ([only], _) => named.push((only.clone(), accessor)),
                (_, Some(own)) => named.push((own.clone(), accessor)),
                (_, None) if !accessor.is_visible => {}
                (_, None) => return Err(format!("has conflicting names for its property {name}")),
            }
        }
    }
    let candidates = grouped(named);
    let Some(strategy) = naming::strategy(bean)? else { return Ok(candidates) };
    Ok(grouped(candidates.into_iter().flat_map(|candidate| {
        let name = if candidate.is_named() { candidate.name } else { strategy(&candidate.name) };
        candidate.accessors.into_iter().map(move |accessor| (name.clone(), accessor))
    })))
}

fn is_listed_as_ignored(bean: &Bean, name: &str) -> bool {
    bean.find("JsonIgnoreProperties").is_some_and(|ignored| {
        ignored.text("allowGetters") != Some("true")
            && ignored.list("value").iter().any(|it| it == name)
    })
}

fn is_written(bean: &Bean, candidate: &Candidate) -> bool {
    let included = bean.find("JsonIncludeProperties").map(|included| included.list("value"));
    candidate.reader().is_some()
        && !is_listed_as_ignored(bean, &candidate.name)
        && included.is_none_or(|names| names.contains(&candidate.name))
        && !bean.mapper.has(&candidate.annotations(), "JsonBackReference")
}

/// The groups in which properties are written. Within a group, names decide what numbers do not.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Listed(usize),
    Indexed(u32),
    OfCreator(usize),
    Other,
}

fn place(bean: &Bean, candidate: &Candidate) -> (Group, Vec<u16>) {
    let order = bean.find("JsonPropertyOrder").map_or(&[][..], |order| order.list("value"));
    let listed = order.iter().position(|name| {
        *name == candidate.name || candidate.any(|it| it.implicit_name.as_ref() == Some(name))
    });
    let annotations = candidate.annotations();
    let index = bean.mapper.text(&annotations, "JsonProperty", "index");
    let parameter = candidate.accessors.iter().find_map(|accessor| match accessor.role {
        Role::Parameter(position) if bean.mapper == Mapper::Three => Some(position),
        Role::Parameter(_) => Some(0),
        _ => None,
    });
    let group = (listed.map(Group::Listed))
        .or(index.and_then(|index| index.parse().ok()).map(Group::Indexed))
        .or(parameter.map(Group::OfCreator));
    (group.unwrap_or(Group::Other), candidate.name.encode_utf16().collect())
}
