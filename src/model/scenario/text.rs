//! Writes a scenario as the config has it. Readers paste it, so no value can end its string or its block.

use std::fmt::Write;

use serde_json::{Map, Value};

use super::Step;
use crate::model::config::Expect;
use crate::model::evidence::MARKER;
use crate::util::hash;
use crate::util::text::{is_invisible, regex};

/// The made-up values are replaced by ones that neither the probes nor another scenario use.
pub fn as_toml(name: &str, steps: &[Step]) -> String {
    let used: Vec<_> = steps.iter().flat_map(Step::uses).collect();
    let mut text = format!("[[scenario]]\nname = {}\n", string(name));
    for step in steps {
        let saves = step.save.iter().filter(|(name, _)| used.contains(name));
        let saves: Map<_, _> =
            saves.map(|(name, from)| (name.clone(), from.as_str().into())).collect();
        let table = |members: &Map<_, _>| (!members.is_empty()).then(|| members.clone().into());
        let switch = |is_on: bool| is_on.then_some(Value::Bool(true));
        let expect = match step.expect {
            Expect::Success => None,
            Expect::Error => Some("error".into()),
            Expect::Any => Some("any".into()),
        };
        let keys = [
            ("tool", Some(step.tool.get_ref().as_str().into())),
            ("arguments", table(&step.arguments)),
            ("together", switch(step.together)),
            ("save", table(&saves)),
            ("expect", expect),
            ("contains", step.contains.clone().map(Value::from)),
            ("times", step.times.map(Value::from)),
            ("lacks", step.lacks.clone().map(Value::from)),
            ("equals", table(&step.equals)),
            ("changes-nothing", switch(step.changes_nothing)),
        ];
        text += "\n[[scenario.step]]\n";
        for (key, value) in keys.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            let _ = writeln!(text, "{key} = {}", inline(&value));
        }
    }
    let fresh = |found: &regex::Captures| format!("mcp{}", &hash::digest(&[name, &found[0]])[..6]);
    regex!(r"{MARKER}[0-9a-f]{6}", MARKER).replace_all(&text, fresh).into_owned()
}

/// TOML has no null, so a member that is null is left out.
fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => string(text),
        Value::Array(items) => {
            let items = items.iter().filter(|item| !item.is_null()).map(inline);
            format!("[{}]", Vec::from_iter(items).join(", "))
        }
        Value::Object(members) if !members.is_empty() => {
            let member = |(key, own): (&String, &Value)| match regex!(r"(?a)^[\w-]+$").is_match(key)
            {
                true => format!("{key} = {}", inline(own)),
                false => format!("{} = {}", string(key), inline(own)),
            };
            let members = members.iter().filter(|(_, own)| !own.is_null()).map(member);
            format!("{{ {} }}", Vec::from_iter(members).join(", "))
        }
        _ => value.to_string(),
    }
}

fn string(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".into(),
        _ if "`#".contains(c) || c.is_control() => format!("\\u{:04x}", c as u32),
        _ if is_invisible(c) => format!("\\U{:08x}", c as u32),
        _ => c.into(),
    });
    format!("\"{}\"", String::from_iter(escaped))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::model::config::Config;

    proptest! {
        #![proptest_config(crate::util::testing::seeded())]

        #[test]
        fn a_scenario_reads_back_as_it_was(key in "[a\"= ]{1,3}", text in "([`'\"\\\\\n\u{200b}]|.){0,12}") {
            let step = Step { lacks: Some(text.clone()), ..Step::new(&text, &json!({&key: [{"a": text}, 1.5]})) };
            let written = as_toml(&text, std::slice::from_ref(&step));
            let read = toml::from_str::<Config>(&written).unwrap().scenario.remove(0).steps.remove(0);
            prop_assert!(!written.contains('`'));
            prop_assert_eq!((read.arguments, read.lacks), (step.arguments, step.lacks));
        }
    }
}
