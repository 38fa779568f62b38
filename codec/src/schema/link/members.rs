//! Names and orders the fields of a class.

use std::collections::HashMap;

use crate::scalar::utf16;
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::json::{JsonForm, Property};
use crate::schema::table::{Class, Field, Table};

/// Orders the fields as each format does. `levels` has the class's own first.
pub fn lay_out(class: &mut Class, levels: Vec<Vec<Field>>) {
    let mut fields: Vec<_> = levels.into_iter().rev().flatten().collect();
    // Of two fields with one name, Kryo writes the subclass's first.
    class.kryo_order = (0..fields.len()).rev().collect();
    class.kryo_order.sort_by(|a, b| utf16::compare(&fields[*a].name, &fields[*b].name));

    let mut seen = HashMap::<_, usize>::new();
    for field in fields.iter_mut().rev() {
        let times = seen.entry(field.name.clone()).or_default();
        if *times > 0 {
            field.name.insert_str(0, &"super.".repeat(*times));
            field.json_name = None;
        }
        *times += 1;
    }
    let mut in_json: Vec<_> =
        fields.iter().enumerate().filter_map(|(i, f)| Some((f.json_name.as_ref()?, i))).collect();
    in_json.sort_by(|a, b| utf16::compare(a.0, b.0));
    let by_name: Vec<_> = in_json
        .iter()
        .map(|&(name, member)| Property { name: name.clone(), member, ..Property::default() })
        .collect();
    let mut for_jackson_3 = by_name.clone();
    if class.form == ValueForm::Record {
        for_jackson_3.sort_by_key(|property| property.member);
    }
    class.json = [by_name, for_jackson_3].map(JsonForm::Properties);
    class.members.extend(in_json.iter().map(|(name, index)| ((*name).clone(), *index)));
    class.members.extend(fields.iter().enumerate().map(|(index, f)| (f.name.clone(), index)));
    class.fields = fields;
}

/// Sets [`Class::twin`] in each superclass to which `class_id` adds no field.
pub fn mark_twins(table: &mut Table, class_id: ClassId) {
    let Class { form: ValueForm::Object, ancestors, fields, .. } = table.class(class_id) else {
        return;
    };
    let field_count = fields.len();
    for ancestor in ancestors.clone().into_iter().filter(|ancestor| *ancestor != class_id) {
        let above = &mut table.classes[usize::from(ancestor.id)];
        if above.form == ValueForm::Object && above.fields.len() == field_count {
            above.twin = Some(class_id);
        }
    }
}
