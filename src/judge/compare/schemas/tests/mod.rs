//! Changes with known answers.

mod truth;

use proptest::prelude::*;
use serde_json::json;

use super::*;

fn kinds(old: &Value, new: &Value, side: Side) -> Vec<(String, bool)> {
    let [old, new] =
        [old, new].map(|property| json!({"type": "object", "properties": {"p": property}}));
    compare(&old, &new, side)
        .into_iter()
        .map(|difference| (difference.kind.id().into(), difference.is_breaking))
        .collect()
}

#[test]
fn another_spelling_is_no_change() {
    for (old, new) in [
        (
            json!({"type": ["string", "null"]}),
            json!({"anyOf": [{"type": "null"}, {"type": "string"}]}),
        ),
        (
            json!({"type": "string", "enum": ["a", "b"]}),
            json!({"oneOf": [{"const": "b"}, {"const": "a"}]}),
        ),
        (
            json!({"type": "integer", "exclusiveMinimum": 0}),
            json!({"type": "integer", "minimum": 1, "maximum": 9007199254740991u64}),
        ),
        (
            json!({"type": "string", "pattern": r"^\d+$"}),
            json!({"type": "string", "pattern": "^[0-9]+$"}),
        ),
        (json!({"type": "string"}), json!({"type": "string", "pattern": ".*"})),
        (json!({"type": "string"}), json!({"type": "string", "format": "password"})),
        (json!({"type": "object"}), json!({"type": "object", "propertyNames": {"type": "string"}})),
        (json!({"then": {"description": "A."}}), json!({"then": {"description": "B."}})),
        (json!({"type": "string"}), json!({"allOf": [{"type": "string", "minLength": 0}]})),
    ] {
        assert_eq!(kinds(&old, &new, Side::Input), [], "{new}");
        assert_eq!(kinds(&new, &old, Side::Output), [], "{old}");
    }
}

#[test]
fn narrowing_breaks_input_and_widening_breaks_output() {
    let tagged = |tag: &str| json!({"type": "object", "properties": {"kind": {"const": tag}}});
    let text = |keyword: &str, value: &str| json!({"type": "string", keyword: value});
    let keyed = |keys: Value| json!({"type": "object", "propertyNames": {"enum": keys}});
    for (wide, narrow) in [
        (json!({"type": "number"}), json!({"type": "integer"})),
        (json!({}), json!({"type": "string"})),
        (text("pattern", "^[a-z0-9-]+$"), text("pattern", "^[a-z]+$")),
        (json!({"type": "string"}), text("pattern", "^(?!root$)")),
        (keyed(json!(["a", "b"])), keyed(json!(["a"]))),
        (json!({"anyOf": [{"enum": ["a"]}, {"type": "string"}]}), json!({"enum": ["a", "b"]})),
        (
            json!({"type": "object", "additionalProperties": true}),
            json!({"type": "object", "properties": {"a": {"type": "integer"}}}),
        ),
        (text("format", "uri-reference"), text("format", "uri")),
        (
            json!({"type": "integer", "minimum": 1, "maximum": 5}),
            json!({"type": "integer", "enum": [1, 2]}),
        ),
        (json!({"type": "string"}), json!({"type": "string", "not": {"const": "a"}})),
        (json!({"type": "string"}), json!({"type": "string", "enum": ["a"]})),
        (
            json!({"type": "array", "items": {"type": "string"}}),
            json!({"type": "array", "items": {"type": "string", "maxLength": 3}}),
        ),
        (json!({"anyOf": [tagged("a"), tagged("b")]}), json!({"anyOf": [tagged("b")]})),
    ] {
        let breaks =
            |old, new, side| kinds(old, new, side).iter().any(|(_, is_breaking)| *is_breaking);
        assert!(
            breaks(&wide, &narrow, Side::Input) && breaks(&narrow, &wide, Side::Output),
            "{narrow}"
        );
        assert!(
            !breaks(&narrow, &wide, Side::Input) && !breaks(&wide, &narrow, Side::Output),
            "{wide}"
        );
    }
}

#[test]
fn a_lost_variant_is_one_change_and_is_named() {
    let tagged = |tag| json!({"type": "object", "properties": {"kind": {"const": tag}}});
    let keyed = |key: &str| json!({"type": "object", "properties": {key: {}}, "required": [key]});
    for (variant, mark) in
        [(&tagged as &dyn Fn(&'static str) -> Value, "`kind` `\"b\"`"), (&keyed, "`b`")]
    {
        let (old, new) =
            (json!({"oneOf": [variant("a"), variant("b")]}), json!({"oneOf": [variant("a")]}));
        let details: Vec<_> =
            compare(&old, &new, Side::Input).into_iter().map(|own| own.detail).collect();
        assert_eq!(details, [format!("The input no longer takes the variant with {mark}")]);
    }
}

#[test]
fn a_new_default_and_a_closed_object_are_listed_and_break_nothing() {
    let old =
        json!({"type": "object", "properties": {"all": {"type": "boolean", "default": true}}});
    let mut new = old.clone();
    (new["properties"]["all"]["default"], new["additionalProperties"]) =
        (false.into(), false.into());
    assert_eq!(
        kinds(&old, &new, Side::Input),
        [("extra-properties-refused".into(), false), ("default-changed".into(), false)]
    );
}

proptest! {
    #![proptest_config(crate::util::testing::seeded())]

    #[test]
    fn a_new_description_breaks_nothing(property in crate::util::testing::any_json()) {
        let old = json!({"type": "object", "properties": {"p": property}});
        let mut new = old.clone();
        new["description"] = "New.".into();
        prop_assert!(compare(&old, &new, Side::Input).iter().all(|difference| !difference.is_breaking));
    }
}

fn details(old: &Value, new: &Value) -> Vec<String> {
    compare(old, new, Side::Input).into_iter().map(|own| own.detail).collect()
}

fn breaks(old: &Value, new: &Value) -> bool {
    kinds(old, new, Side::Input).iter().any(|(_, is_breaking)| *is_breaking)
}

/// An object with the strings `a`, `b` and `c`, and these keywords.
fn model(keywords: Value) -> Value {
    let text = json!({"type": "string"});
    let mut schema = json!({"type": "object", "properties": {"a": text, "b": text, "c": text}});
    schema.as_object_mut().unwrap().extend(keywords.as_object().unwrap().clone());
    schema
}

fn when_a_is(values: &[&str], then: &[&str]) -> Value {
    model(
        json!({"if": {"properties": {"a": {"enum": values}}, "required": ["a"]}, "then": {"required": then}}),
    )
}

#[test]
fn only_the_stricter_of_two_conditions_breaks() {
    let either = json!([{"required": ["a"]}, {"required": ["b"]}]);
    let text = |format: &str, pattern: &str| json!({"type": "string", "format": format, "pattern": pattern});
    for (wide, narrow) in [
        (when_a_is(&["x"], &["b"]), when_a_is(&["x", "y"], &["b"])),
        (when_a_is(&["x"], &["b"]), when_a_is(&["x"], &["b", "c"])),
        (when_a_is(&["x"], &["b"]), model(json!({"required": ["b"]}))),
        (model(json!({"anyOf": either})), model(json!({"oneOf": either}))),
        (model(json!({"anyOf": either})), model(json!({"required": ["a"]}))),
        (
            model(json!({"dependencies": {"a": ["b"]}})),
            model(json!({"dependentRequired": {"a": ["b", "c"]}})),
        ),
        (
            model(json!({"not": {"required": ["a", "b"]}})),
            model(json!({"not": {"required": ["a"]}})),
        ),
        (json!({"not": {"enum": ["a"]}}), json!({"not": {"enum": ["a", "b"]}})),
        (json!({"contains": {"type": "number"}}), json!({"contains": {"type": "integer"}})),
        (json!({"pattern": "^a"}), json!({"allOf": [{"pattern": "^a"}, {"pattern": "b$"}]})),
        (
            json!({"type": "number"}),
            json!({"allOf": [{"type": "number"}, {"type": ["integer", "null"]}]}),
        ),
        (json!({"multipleOf": 0.1}), json!({"multipleOf": 0.3})),
        (json!({"prefixItems": [{}]}), json!({"items": [{}], "additionalItems": false})),
        (json!({"type": "boolean"}), json!({"const": true})),
        (
            json!({"oneOf": [{"type": "string"}, {"type": "null"}]}),
            json!({"oneOf": [{"type": "string"}, {"type": "null"}, {"const": "a"}]}),
        ),
        (json!({"type": "string", "format": "email"}), text("email", r"@corp\.invalid$")),
        (json!({"type": "string", "format": "uri"}), text("uri", "^https://")),
        (
            text("date-time", r"^[\d-]+T[\d:.]+(Z|[+-][\d:]+)$"),
            text("date-time", r"^[\d-]+T[\d:.]+Z$"),
        ),
        (
            json!({"patternProperties": {"^x": {}}}),
            json!({"patternProperties": {"^x.*": {"type": "string"}}}),
        ),
    ] {
        assert!(breaks(&wide, &narrow), "{wide} to {narrow}");
        assert!(!breaks(&narrow, &wide), "{narrow} to {wide}");
    }
}

#[test]
fn zod_4_spells_the_same_contract() {
    let variant =
        |tag| json!({"type": "object", "properties": {"k": {"const": tag}}, "required": ["k"]});
    for (old, new) in [
        (json!({"format": "date"}), json!({"format": "date", "pattern": r"^\d{4}-\d\d-\d\d$"})),
        (
            json!({"format": "email"}),
            json!({"format": "email", "pattern": r"^(?!\.)[\w.+-]+@[\w.-]+$"}),
        ),
        (json!({"format": "time"}), json!({"pattern": r"^\d\d:\d\d(:\d\d(\.\d+)?)?$"})),
        (json!({"pattern": "^a"}), json!({"format": "starts_with", "pattern": "^a.*"})),
        (
            json!({"anyOf": [variant("a"), variant("b")]}),
            json!({"oneOf": [variant("a"), variant("b")]}),
        ),
        (json!({"anyOf": [{"not": {}}, {"type": "string"}]}), json!({"type": "string"})),
        (json!({"items": [{}], "maxItems": 1}), json!({"items": [{}], "additionalItems": false})),
    ] {
        assert_eq!(kinds(&old, &new, Side::Input), [], "{new}");
        assert_eq!(kinds(&old, &new, Side::Output), [], "{new}");
    }
}

#[test]
fn what_only_new_callers_can_meet_breaks_nothing() {
    let exclusive = json!({"oneOf": [{"required": ["a"]}, {"required": ["b"]}]});
    for (before, after) in [
        (json!({}), json!({"dependentRequired": {"d": ["a"]}})),
        (json!({}), json!({"if": {"required": ["d"]}, "then": {"required": ["a"]}})),
        (json!({}), json!({"not": {"required": ["a", "d"]}})),
        (json!({"required": ["a"]}), json!({"oneOf": [{"required": ["a"]}, {"required": ["d"]}]})),
        (json!({"additionalProperties": true}), json!({"additionalProperties": true})),
        (exclusive.clone(), exclusive),
    ] {
        let (mut old, mut new) = (model(before), model(after));
        old["properties"]["c"]["maxLength"] = 3.into();
        new["properties"]["d"] = json!({"type": "integer"});
        assert!(!breaks(&old, &new), "{new}");
    }
}

#[test]
fn a_choice_of_required_sets_is_told_as_one() {
    let either = model(json!({"anyOf": [{"required": ["a"]}, {"required": ["b", "c"]}]}));
    assert_eq!(details(&model(json!({})), &either), ["The input now needs `a`, or `b` and `c`"]);
    assert_eq!(details(&model(json!({"required": ["a"]})), &either), ["`a` is no longer required"]);
}

#[test]
fn a_union_of_any_length_is_read_to_its_end() {
    let variant = |n| json!({"properties": {"k": {"const": n}}, "required": ["k"]});
    let union =
        |range: std::ops::Range<u32>| json!({"oneOf": range.map(variant).collect::<Vec<_>>()});
    assert_eq!(
        details(&union(0..600), &union(0..599)),
        ["The input no longer takes the variant with `k` `599`"]
    );
    assert_eq!(
        details(&union(1..600), &union(0..600)),
        ["The input takes a new variant with `k` `0`"]
    );
}

#[test]
fn a_change_behind_a_long_chain_or_a_condition_s_reference_is_found() {
    let chain = |end: &str| {
        let link =
            |n: u32| (format!("d{n}"), json!({"items": {"$ref": format!("#/$defs/d{}", n + 1)}}));
        let definitions: Value =
            (0..300).map(link).chain([("d300".into(), json!({"type": end}))]).collect();
        json!({"properties": {"p": {"$ref": "#/$defs/d0"}}, "$defs": definitions})
    };
    let refusing =
        |name| model(json!({"not": {"$ref": "#/$defs/n"}, "$defs": {"n": {"required": [name]}}}));
    for (old, new, kind) in [
        (chain("number"), chain("integer"), ChangeKind::TypeNarrowed),
        (chain("integer"), chain("number"), ChangeKind::TypeWidened),
        (refusing("a"), refusing("b"), ChangeKind::BoundNarrowed),
    ] {
        assert_eq!(
            compare(&old, &new, Side::Input).iter().map(|own| own.kind).collect::<Vec<_>>(),
            [kind]
        );
    }
}

#[test]
fn a_schema_that_cannot_be_multiplied_out_does_not_pass() {
    let doubling = |end: &str| {
        let next = |n: u32| json!({"$ref": format!("#/$defs/d{}", n + 1)});
        let link = |n: u32| (format!("d{n}"), json!({"anyOf": [next(n), next(n)]}));
        let definitions: Value =
            (0..30).map(link).chain([("d30".into(), json!({"required": [end]}))]).collect();
        json!({"$ref": "#/$defs/d0", "$defs": definitions})
    };
    assert_eq!(
        details(&doubling("a"), &doubling("b")),
        ["The input has changed, and is too intricate to compare"]
    );
}

#[test]
fn a_bound_that_was_implied_or_a_range_in_pieces_breaks_nothing() {
    let range =
        |kind: &str, low: i32, high: i32| json!({"type": kind, "minimum": low, "maximum": high});
    let string = |keyword: &str, value: Value| json!({"type": "string", keyword: value});
    let (whole, real) = (range("integer", 0, 100), range("number", 0, 100));
    let above = json!({"type": "number", "exclusiveMinimum": 50});
    for (old, new, breaks) in [
        (string("format", json!("uri")), string("minLength", json!(1)), false),
        (string("format", json!("uri")), string("minLength", json!(20)), true),
        (string("format", json!("uuid")), string("maxLength", json!(36)), false),
        (string("pattern", json!("^[a-z]{3}")), string("minLength", json!(3)), false),
        (
            whole.clone(),
            json!({"anyOf": [range("integer", 0, 50), range("integer", 51, 100)]}),
            false,
        ),
        (whole.clone(), json!({"anyOf": [{"const": 0}, range("integer", 1, 100)]}), false),
        (
            whole.clone(),
            json!({"anyOf": [range("integer", 0, 50), range("integer", 52, 100)]}),
            true,
        ),
        (whole, json!({"oneOf": [range("integer", 0, 50), range("integer", 50, 100)]}), true),
        (real.clone(), json!({"oneOf": [range("number", 0, 50), above]}), false),
        (real, json!({"anyOf": [range("number", 0, 50), range("number", 51, 100)]}), true),
    ] {
        let is_breaking = |kinds: Vec<(String, bool)>| kinds.iter().any(|(_, breaks)| *breaks);
        assert_eq!(is_breaking(kinds(&old, &new, Side::Input)), breaks, "{new}");
        assert_eq!(is_breaking(kinds(&new, &old, Side::Output)), breaks, "{new}");
    }
}

#[test]
fn an_inner_one_of_that_no_longer_fails_refuses_more() {
    let text = json!({"type": "string"});
    let [old, new] = [&text, &json!({"type": "number"})]
        .map(|first| json!({"oneOf": [text, {"oneOf": [first, text]}]}));
    assert!(kinds(&old, &new, Side::Input).iter().any(|(_, breaks)| *breaks));
}

#[test]
fn a_field_that_may_be_null_or_absent_is_one_change() {
    let old = json!({"properties": {"a": {"type": "string"}}, "required": ["a"]});
    let new = json!({"properties": {"a": {"type": ["string", "null"]}}});
    let details: Vec<_> =
        compare(&old, &new, Side::Output).into_iter().map(|own| own.detail).collect();
    assert_eq!(details, ["Output `a` was string, and is now null or string, and may be absent"]);
}
