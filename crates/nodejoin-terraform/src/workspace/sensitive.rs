//! Finds the strings that must never be shown.

use super::Value;
use super::document::Document;

const ALL: &Value = &Value::Bool(true);

pub(super) fn strings(document: &Document) -> Vec<String> {
    let mut found = Vec::new();
    for instance in &document.instances {
        collect(&instance.values, &instance.sensitive, &mut found);
    }
    if let Some(plan) = &document.plan {
        let declared = plan.configuration.root_module.variables.iter().filter(|(_, variable)| variable.sensitive);
        for value in declared.filter_map(|(name, _)| plan.variables.get(name)) {
            collect(value, ALL, &mut found);
        }
    }
    found
}

fn collect(value: &Value, marks: &Value, found: &mut Vec<String>) {
    let inherited = (marks == ALL).then_some(ALL);
    match value {
        Value::String(text) if marks == ALL && !text.is_empty() => found.push(text.to_string()),
        Value::List(items) => {
            for (at, item) in items.iter().enumerate() {
                if let Some(marks) = inherited.or_else(|| marks.items().get(at)) {
                    collect(item, marks, found);
                }
            }
        }
        Value::Map(entries) => {
            for (key, entry) in entries.iter() {
                if let Some(marks) = inherited.or_else(|| marks.entry(key)) {
                    collect(entry, marks, found);
                }
            }
        }
        _ => {}
    }
}
