//! The comparison, held to what a validator does with random schemas and values.

use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use serde_json::{Value, json};

use super::super::{Side, compare};
use crate::model::schema::Document;
use crate::util::json;

const NAMES: [&str; 2] = ["a", "b"];

fn scalars() -> Vec<Value> {
    json::items(&json!([null, true, false, -1, 0, 1, 2, 3, 0.5, "", "a", "b", "ab", "abc"]))
        .to_vec()
}

fn keyword(
    names: &'static str,
    value: impl Strategy<Value = Value>,
) -> impl Strategy<Value = Value> {
    (select(names.split(' ').collect::<Vec<_>>()), value)
        .prop_map(|(name, value)| json!({name: value}))
}

fn merged(parts: Vec<Value>) -> Value {
    parts.iter().flat_map(json::members).map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// Every object declares all the names that values use, or is a dictionary.
fn schema() -> BoxedStrategy<Value> {
    let names = || subsequence(NAMES.to_vec(), 1..=2).prop_map(Value::from);
    let types = vec!["string", "number", "integer", "boolean", "null", "array", "object"];
    let limits = "minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems \
        minProperties maxProperties multipleOf";
    let plain = prop_oneof![
        4 => keyword("type", subsequence(types, 1..=3).prop_map(Value::from)),
        2 => keyword("enum", subsequence(scalars(), 1..5).prop_map(Value::from)),
        1 => keyword("const", select(scalars())),
        4 => keyword(limits, (1..4).prop_map(Value::from)),
        1 => keyword("pattern", select(vec!["^a", "b$", "^.$", "a|b"]).prop_map(Value::from)),
        2 => keyword("required", names()),
        1 => keyword("dependentRequired", keyword("a b", names())),
        1 => keyword("uniqueItems", Just(true.into())),
    ]
    .boxed();
    let leaf = prop::collection::vec(plain.clone(), 0..3).prop_map(merged);
    leaf.prop_recursive(3, 12, 3, move |inner| {
        let several = prop::collection::vec(inner.clone(), 1..4).prop_map(Value::from);
        let two = || (inner.clone(), inner.clone());
        let nested = prop_oneof![
            4 => keyword("anyOf oneOf allOf prefixItems", several),
            3 => keyword("items not contains additionalProperties propertyNames", inner.clone()),
            1 => keyword("patternProperties dependentSchemas", keyword("a b", inner.clone())),
            3 => two().prop_map(|(a, b)| json!({"type": "object", "properties": {"a": a, "b": b}})),
            2 => (inner.clone(), keyword("then else", inner.clone()))
                .prop_map(|(test, branch)| merged(vec![json!({"if": test}), branch])),
        ];
        (prop::collection::vec(plain.clone(), 0..2), prop::collection::vec(nested, 1..3))
            .prop_map(|(plain, nested)| merged([plain, nested].concat()))
    })
    .boxed()
}

fn value() -> impl Strategy<Value = Value> {
    select(scalars()).prop_recursive(2, 6, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec(keyword("a b", inner), 0..4).prop_map(merged),
        ]
    })
}

/// `schema`, with the keywords of `patch` put into one of its parts or in its place.
fn edited(schema: &Value, place: Index, patch: Value, keeps: bool) -> Value {
    let pointer = place.get(&Document::new(schema).nodes).pointer.clone();
    let mut copy = schema.clone();
    let part = copy.pointer_mut(&pointer).unwrap();
    // Properties without a type are taken for an object, which a validator does not do.
    let has_properties = part.get("properties").is_some();
    let kept = if keeps { part.clone() } else { json!({}) };
    *part = merged(vec![
        kept,
        patch,
        if keeps && has_properties { json!({"type": "object"}) } else { json!({}) },
    ]);
    copy
}

proptest! {
    #![proptest_config(crate::util::testing::seeded())]

    #[test]
    fn a_value_that_is_now_refused_comes_with_a_breaking_change(
        (one, patch) in (schema(), schema()),
        (place, keeps) in any::<(Index, bool)>(),
        values in prop::collection::vec(value(), 30),
    ) {
        let other = edited(&one, place, patch, keeps);
        let schemas = [one, other].map(|own| json!({"type": "object", "properties": {"p": own}}));
        let validators = schemas.each_ref().map(|own| Document::new(own).validator().unwrap());
        let values: Vec<_> = values.into_iter().chain(scalars()).map(|own| json!({"p": own})).collect();
        for (old, new) in [(0, 1), (1, 0)] {
            let refused = values.iter().find(|own| validators[old].is_valid(own) && !validators[new].is_valid(own));
            let (old, new) = (&schemas[old], &schemas[new]);
            let breaks = compare(old, new, Side::Input).iter().any(|own| own.is_breaking);
            prop_assert!(breaks || refused.is_none(), "{old} to {new} refuses {}", refused.unwrap());
        }
    }

    #[test]
    fn moving_a_schema_into_a_definition_breaks_nothing(own in schema()) {
        let inline = json!({"properties": {"p": own}});
        let moved = json!({"properties": {"p": {"$ref": "#/$defs/p"}}, "$defs": {"p": own}});
        for side in [Side::Input, Side::Output] {
            let found: Vec<_> = compare(&inline, &moved, side).into_iter().filter(|own| own.is_breaking).map(|own| own.detail).collect();
            prop_assert!(found.is_empty(), "{own}: {found:?}");
        }
    }
}
