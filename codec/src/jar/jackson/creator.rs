//! The constructor or factory to which Jackson hands properties. It writes those properties first.

use super::Bean;
use super::accessors::{self, Accessor, Role};
use crate::jar::classfile::{ClassFile, Flags, Method};
use crate::schema::json::Mapper;

const CONSTRUCTOR_PROPERTIES: &str = "java.beans.ConstructorProperties";

/// The parameters of the creator. `is_property` says whether the class has a visible property of a name.
pub fn parameters<'a>(bean: &Bean, is_property: impl Fn(&str) -> bool) -> Vec<Accessor<'a>> {
    let class = &*bean.hierarchy.class;
    if class.is_inner {
        return Vec::new();
    }
    let mode = |method: &Method| {
        let creator = bean.mapper.find(&method.annotations, "JsonCreator");
        match creator.map(|creator| creator.text("mode").unwrap_or("DEFAULT")) {
            None | Some("DEFAULT") if method.annotations.get(CONSTRUCTOR_PROPERTIES).is_some() => {
                Some("PROPERTIES".to_owned())
            }
            mode => mode.map(str::to_owned),
        }
    };
    let names_some =
        |method: &&Method| of(bean, method).iter().any(|it| it.explicit_name.is_some());
    let names_all = |method: &&Method| match &of(bean, method)[..] {
        [only] => only.implicit_name.as_deref().is_some_and(&is_property),
        all => all.iter().all(|parameter| parameter.implicit_name.is_some()),
    };

    let written = class.methods.iter().filter(|method| !method.flags.any(Flags::SYNTHETIC));
    let constructors = written.clone().filter(|method| method.name == "<init>");
    let factories = written.filter(|method| method.flags.any(Flags::STATIC));
    let mut is_delegating = false;
    for method in constructors.clone().chain(factories) {
        match mode(method).as_deref() {
            Some("PROPERTIES") => return of(bean, method),
            Some("DEFAULT") if names_some(&method) || names_all(&method) => {
                return of(bean, method);
            }
            Some("DEFAULT" | "DELEGATING") => is_delegating = true,
            _ => {}
        }
    }

    let plain: Vec<_> =
        constructors.filter(|it| mode(it).is_none() && !it.parameters.is_empty()).collect();
    let canonical = plain.iter().copied().find(|method| is_canonical(class, method));
    let implicit = || {
        let [only] = plain[..] else { return None };
        let element = match (bean.mapper, only.parameters.len()) {
            (Mapper::Three, 1) => "scalarConstructorVisibility",
            _ => "creatorVisibility",
        };
        let is_visible = accessors::is_detected(bean, element, only.flags);
        Some(only).filter(|only| !is_delegating && is_visible && names_all(only))
    };
    let named = canonical.into_iter().chain(plain.iter().copied()).find(names_some);
    named.or(canonical).or_else(implicit).map(|method| of(bean, method)).unwrap_or_default()
}

fn is_canonical(class: &ClassFile, method: &Method) -> bool {
    let components = class.fields.iter().filter(|field| field.is_stored());
    let takes: String = components.map(|field| field.descriptor.as_str()).collect();
    class.is_record() && method.name == "<init>" && method.takes() == format!("({takes})")
}

fn of<'a>(bean: &Bean, method: &Method) -> Vec<Accessor<'a>> {
    let class = &*bean.hierarchy.class;
    let listed: Vec<_> = match method.annotations.get(CONSTRUCTOR_PROPERTIES) {
        _ if is_canonical(class, method) => {
            class.fields.iter().filter(|it| it.is_stored()).map(|field| &field.name).collect()
        }
        Some(properties) => properties.list("value").iter().collect(),
        None => Vec::new(),
    };
    let parameters = method.parameters.iter().enumerate().map(|(position, parameter)| {
        let compiled = parameter.name.as_ref().filter(|_| bean.mapper == Mapper::Three);
        let role = Role::Parameter(position);
        let accessor = Accessor::new(bean.mapper, role, parameter.annotations.clone());
        let implicit_name = listed.get(position).copied().or(compiled).cloned();
        Accessor {
            implicit_name: implicit_name.or_else(|| accessor.explicit_name.clone()),
            is_marked: accessor.explicit_name.is_some(),
            is_visible: true,
            is_ignored: false,
            ..accessor
        }
    });
    parameters.collect()
}
