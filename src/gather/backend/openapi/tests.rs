use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::model::evidence::Latitude;

const SWAGGER: &str = r##"
swagger: 2.0
host: shop.test
basePath: /v2
paths:
  /orders/{id}:
    parameters: [{ in: query, name: shop, required: true, type: integer }]
    put:
      parameters: [{ in: body, name: order, required: true, schema: { $ref: "#/definitions/Order" } }]
      responses:
        200: { schema: { $ref: "#/definitions/Order" } }
  /orders/open: { get: { deprecated: true, responses: { 204: {} } } }
  /files/{path}.{kind}: { get: { produces: [image/png], responses: { 200: { schema: { type: file } } } } }
definitions:
  Order:
    required: [id, note]
    additionalProperties: false
    properties:
      id: { type: integer, readOnly: true }
      note: { type: string, x-nullable: true }
      land: { type: string, enum: [NO, SE] }
      parts: { type: array, items: { $ref: "#/definitions/Order" } }
"##;

fn request(line: &str, body: &Value) -> Request {
    let (method, url) = line.split_once(' ').unwrap();
    let (host, target) = url.split_at(url.find('/').unwrap());
    let body = if body.is_null() { Vec::new() } else { body.to_string().into() };
    Request {
        method: method.into(),
        host: host.into(),
        target: target.into(),
        body,
        ..Request::default()
    }
}

#[test]
fn a_request_is_held_to_its_operation() {
    use DeviationKind::*;
    let all = [Description::parse(SWAGGER).unwrap()];
    for (line, body, expected) in [
        ("PUT shop.test/v2/orders/7?shop=1", json!({"note": null}), vec![]),
        ("PUT other.test:81/api/orders/7?shop=1", json!({"note": "a", "land": "NO"}), vec![]),
        ("PUT shop.test/v2/orders/7", json!({}), vec![(Missing, "shop"), (Missing, "note")]),
        (
            "PUT shop.test/v2/orders/7?shop=a",
            json!({"note": "a", "land": "DK"}),
            vec![(Type("integer".into()), "shop"), (Choice, "land")],
        ),
        (
            "PUT shop.test/v2/orders/7?shop=1",
            json!({"note": "a", "parts": [{"note": 1, "x": 1}]}),
            vec![(Type("string".into()), "parts[].note"), (Forbidden, "parts[].x")],
        ),
        ("POST shop.test/v2/orders/7", json!(null), vec![(Method, "")]),
        ("GET shop.test/v2/orders/7/lines", json!(null), vec![(Path, "")]),
        ("GET shop.test/v2/orders/open", json!(null), vec![(Deprecated, "")]),
        ("GET shop.test/v2/files/a/b.png", json!(null), vec![]),
    ] {
        let (contract, _) = look_up(&all, &request(line, &body), &Value::Null).unwrap();
        let found: Vec<_> =
            contract.deviations.iter().map(|own| (own.kind.clone(), own.field.as_str())).collect();
        assert_eq!(found, expected, "{line}");
    }
}

#[test]
fn a_reply_is_full_and_echoes_the_request() {
    let (all, put) = (
        [Description::parse(SWAGGER).unwrap()],
        request("PUT shop.test/v2/orders/7", &json!({"note": "Ring"})),
    );
    let body = look_up(&all, &put, &Value::Null)
        .unwrap()
        .1
        .unwrap()
        .reply(&put, false)
        .unwrap()
        .body
        .unwrap();
    assert_eq!(body.value, json!({"id": 7, "note": "Ring", "land": "NO"}));
    let changes: Vec<_> =
        body.changes.iter().map(|own| (own.latitude, own.pointer.as_str())).collect();
    assert_eq!(changes, [(Latitude::Null, "/note"), (Latitude::Absent, "/land")]);
}

const PETS: &str = r##"
openapi: 3.1.0
paths:
  /elsewhere: { $ref: "other.yaml" }
  /pets:
    get:
      parameters:
        - { in: query, name: "page[size]", schema: { type: integer, maximum: .inf } }
        - { in: query, name: "page[after]", schema: { type: string } }
      responses:
        200:
          content:
            application/json:
              schema:
                oneOf: [{ $ref: "#/components/schemas/Cat" }]
                discriminator: { propertyName: kind, mapping: { cat: "#/components/schemas/Cat" } }
    post:
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: { required: [name], properties: { name: { type: string }, age: { type: integer } } }
components:
  schemas:
    Cat:
      required: [kind, chip, home, name]
      properties:
        kind: { type: string }
        chip: { type: string, pattern: "^C7$" }
        home: { type: array, prefixItems: [{ type: number }, { type: boolean }] }
        name: { allOf: [{ type: [string, "null"] }, { type: string }] }
"##;

#[test]
fn a_reply_keeps_to_its_tag_its_pattern_and_its_pairs() {
    let (all, get) =
        ([Description::parse(PETS).unwrap()], request("GET a.test/pets", &Value::Null));
    let operation = look_up(&all, &get, &Value::Null).unwrap().1.unwrap();
    let body = operation.reply(&get, false).unwrap().body.unwrap();
    assert_eq!(
        body.value,
        json!({"kind": "cat", "chip": "C7", "home": [1, false], "name": "standin"})
    );
    assert!(body.changes.is_empty());
}

#[test]
fn a_field_of_a_query_or_a_form_is_known_by_its_whole_name() {
    let all = [Description::parse(PETS).unwrap()];
    let fields = |request: &Request| {
        let (contract, _) = look_up(&all, request, &Value::Null)?;
        Some(Vec::from_iter(contract.deviations.into_iter().map(|own| own.field)).join(" "))
    };
    let get = |target: &str| fields(&request(&format!("GET a.test{target}"), &Value::Null));
    assert_eq!(get("/pets?page[after]=abc&page[size]=10").unwrap(), "");
    assert_eq!(get("/pets?page[after]=1&page[size]=abc").unwrap(), "page[size]");
    assert_eq!(get("/elsewhere"), None);
    let mut post = request("POST a.test/pets", &Value::Null);
    post.headers.push(("content-type".into(), "application/x-www-form-urlencoded".into()));
    post.body = b"age=old".into();
    assert_eq!(fields(&post).unwrap(), "name age");
}

#[test]
fn a_file_that_is_no_description_is_refused_with_the_cause() {
    for (text, expected) in [
        ("{\n\"openapi\": }", "not valid JSON: expected value at line 2"),
        ("openapi: 3.0.0\npaths: [a\nb: 1", "line 3"),
        ("name: a", "neither `openapi` nor `swagger`"),
        ("swagger: '1.2'", "version `1.2`"),
        ("openapi: 3.1.0", "`paths` is missing"),
    ] {
        let error = format!("{:#}", Description::parse(text).err().unwrap());
        assert!(error.contains(expected), "{error}");
    }
}

fn any_schema() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(json!({"$ref": "#/components/schemas/A"})),
        Just(json!({"type": ["string", "null"]})),
        Just(json!({"type": "integer", "minimum": 4})),
        crate::util::testing::any_json(),
    ];
    leaf.prop_recursive(4, 24, 3, |inner| {
        (inner.clone(), inner, 0..4).prop_map(|(a, b, kind)| match kind {
            0 => json!({"properties": {"a": a, "b": b}, "required": ["a"]}),
            1 => json!({"items": a, "example": b}),
            2 => json!({"oneOf": [a, b]}),
            _ => json!({"allOf": [a, b]}),
        })
    })
}

proptest! {
    #![proptest_config(crate::util::testing::seeded())]

    #[test]
    fn any_schema_gives_a_reply_whose_changes_apply(schema in any_schema(), sent in crate::util::testing::any_json()) {
        let content = json!({"content": {"application/json": {"schema": {"$ref": "#/components/schemas/A"}}}});
        let paths = json!({"/a": {"post": {"requestBody": content, "responses": {"200": content}}}});
        let all = [Description::parse(&json!({"openapi": "3.1.0", "paths": paths, "components": {"schemas": {"A": schema}}}).to_string()).unwrap()];
        let post = request("POST a.test/a", &sent);
        let body = look_up(&all, &post, &Value::Null).unwrap().1.unwrap().reply(&post, false).and_then(|own| own.body);
        for change in body.iter().flat_map(|body| &body.changes) {
            prop_assert!(body.as_ref().unwrap().value.pointer(&change.pointer).is_some(), "{}", change.pointer);
        }
    }
}
