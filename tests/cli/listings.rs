//! The rules that read a listing, and the score that they give.

use serde_json::{Value, json};

use crate::support::*;

fn audit(tools: Value) -> Value {
    Project::new().audit(&tools, &[]).json()
}

#[test]
fn every_documented_example_is_true() {
    let rules = Project::new().run(&["explain", "--json"]).json();
    let is_listing = |rule: &&Value| {
        rule["example"]["flagged"]
            .as_str()
            .is_some_and(|text| text.starts_with(['{', '[']) && rule["category"] != "config")
    };
    let rules: Vec<_> = list(&rules).iter().filter(is_listing).collect();
    assert!(rules.len() > 30);
    for rule in rules {
        for (side, is_flagged) in [("flagged", true), ("fine", false)] {
            let fields: Value =
                serde_json::from_str(rule["example"][side].as_str().unwrap()).unwrap();
            let tools =
                fields.as_array().cloned().unwrap_or(vec![fields]).into_iter().map(tool).collect();
            assert_eq!(
                !findings(&audit(tools), rule["id"].as_str().unwrap()).is_empty(),
                is_flagged,
                "{} {side}",
                rule["id"]
            );
        }
    }
}

#[test]
fn generated_docs_are_current() {
    for (args, file) in [
        (&["explain", "--markdown"], "rules.md"),
        (&["schema", "report"], "report.schema.json"),
        (&["schema", "config"], "config.schema.json"),
    ] {
        let committed =
            std::fs::read_to_string(format!("{ROOT}/docs/{file}")).unwrap().replace("\r\n", "\n");
        assert!(
            Project::new().run(args).stdout == committed,
            "run: mcpcheck {} > docs/{file}",
            args.join(" ")
        );
    }
}

#[test]
fn tokens_are_those_of_what_the_model_is_sent() {
    let bare =
        json!({"name": "a", "description": "hello world", "inputSchema": {"type": "object"}});
    let mut dressed = bare.clone();
    dressed["title"] = "Not sent to the model".into();
    assert_eq!(
        [&audit(json!([bare]))["toolsListTokens"], &audit(json!([dressed]))["toolsListTokens"]],
        [17, 17]
    );
}

#[test]
fn parameters_are_followed_through_references_and_prose_counts() {
    let schema = json!({
        "type": "object",
        "properties": {"to": {"$ref": "#/$defs/Place"}, "speed": {"type": "string"}},
        "$defs": {"Place": {"type": "object", "properties": {"zone": {"type": "string"}, "within": {"$ref": "#/$defs/Place", "description": "The larger place."}}}},
    });
    let report = audit(json!([tool(
        json!({"inputSchema": schema, "description": "Quote a delivery.\n\nArgs:\n  speed (str): fast or slow"})
    )]));
    let mut pointers: Vec<_> = findings(&report, "undescribed-params")
        .iter()
        .map(|finding| finding["pointer"].as_str().unwrap())
        .collect();
    pointers.sort();
    assert_eq!(
        pointers,
        ["/inputSchema/$defs/Place/properties/zone", "/inputSchema/properties/to"]
    );
}

#[test]
fn a_parameter_that_explains_itself_is_only_a_note() {
    let report = audit(json!([tool_with(
        json!({"per_page": {"type": "integer"}, "carrier_id": {"type": "string"}, "waitSeconds": {"type": "number"}})
    )]));
    assert_eq!((findings(&report, "undescribed-params").len(), alarms(&report)), (3, vec![]));
}

#[test]
fn families_are_not_duplicates() {
    let boilerplate = "Use this for a known resource; choose the search tool when you need to discover several. It needs a token.";
    for pair in [
        [
            ("create_users", "Create several new users in the graph."),
            ("create_groups", "Create several new groups in the graph."),
        ],
        [
            ("geocode", "Convert an address into coordinates."),
            ("reverse_geocode", "Convert coordinates into an address."),
        ],
        [("miles_to_km", "Convert miles to km."), ("km_to_miles", "Convert km to miles.")],
        [
            ("get_user", &format!("Get a user. {boilerplate}")),
            ("get_users", &format!("Get users by name. {boilerplate}")),
        ],
    ] {
        let report = audit(
            pair.iter()
                .map(|(name, description)| tool(json!({"name": name, "description": description})))
                .collect(),
        );
        assert!(findings(&report, "overlapping-tools").is_empty(), "{pair:?}");
    }
}

#[test]
fn chinese_and_japanese_are_not_terse() {
    for description in ["根据城市名称查询天气", "注文を検索します"] {
        assert!(
            findings(
                &audit(json!([tool(json!({"description": description}))])),
                "terse-description"
            )
            .is_empty()
        );
    }
}

#[test]
fn a_promised_saving_is_what_mending_saves() {
    let choices: Vec<_> = (0..80).map(|number| format!("zone-{number}")).collect();
    let before = audit(json!([tool_with(json!({"zone": {"type": "string", "enum": choices}}))]));
    let after = audit(json!([tool_with(json!({"zone": {"type": "string"}}))]));
    let tokens = |report: &Value| report["toolsListTokens"].as_u64().unwrap();
    assert_eq!(findings(&before, "huge-enum")[0]["savedTokens"], tokens(&before) - tokens(&after));
}

#[test]
fn a_passage_in_many_tools_is_one_finding() {
    let passage = "Errors come back as JSON with a code, a message and a link to the manual, and may be retried.";
    let report = audit((0..12).map(|n| tool(json!({"name": format!("tool_{n}"), "description": format!("Does job {n}. {passage}")}))).collect());
    let found = findings(&report, "repeated-text");
    assert!(
        found.len() == 1 && (220..300).contains(&found[0]["savedTokens"].as_u64().unwrap()),
        "{found:?}"
    );
}

#[test]
fn a_fault_is_one_finding_for_all_its_clients_and_the_gate_can_be_narrowed() {
    let tools =
        json!([tool_with(json!({"tags": {"type": "array", "description": "Labels to match."}}))]);
    let report = audit(tools.clone());
    let found = findings(&report, "array-without-items");
    assert_eq!((found.len(), &found[0]["clients"]), (1, &json!(["vscode", "codex"])));
    let status = |id| {
        &list(&report["clients"]).iter().find(|verdict| verdict["client"] == id).unwrap()["status"]
    };
    assert_eq!(
        [status("vscode"), status("codex"), status("claude")],
        ["broken", "degraded", "works"]
    );
    let code = |args: &[&str]| Project::new().audit(&tools, args).code;
    assert_eq!(
        [
            code(&["--client", "vscode"]),
            code(&["--client", "codex"]),
            code(&["--client", "codex", "--fail-on", "warn"]),
            code(&["--client", "claude", "--fail-on", "warn"])
        ],
        [1, 0, 1, 0]
    );
}

#[test]
fn each_gate_fails_on_its_own() {
    let tools = json!([tool(json!({"description": ""}))]);
    let codes = [&[][..], &["--fail-on", "warn"], &["--min-score", "60"], &["--max-tokens", "5"]]
        .map(|args| Project::new().audit(&tools, args).code);
    assert_eq!(codes, [0, 1, 1, 1]);
}

#[test]
fn mending_a_real_listing_step_by_step_never_lowers_its_score() {
    let flawed = json!({"description": "", "annotations": {}, "inputSchema": {"type": "object", "properties": {"since": {"type": "int"}}}});
    let mut tools = json!([
        tool(flawed),
        tool(
            json!({"name": "count crates", "description": "Return how many crates are in the yard."})
        )
    ]);
    let mut score = audit(tools.clone())["overall"].as_u64();
    for (pointer, value) in [
        ("/0/description", json!("Look up parcels by day of dispatch.")),
        ("/1/name", json!("count_crates")),
        (
            "/0/inputSchema/properties/since",
            json!({"type": "integer", "description": "Optional: days to look back."}),
        ),
        ("/0/annotations", json!({"readOnlyHint": true})),
    ] {
        *tools.pointer_mut(pointer).unwrap() = value;
        let mended = audit(tools.clone())["overall"].as_u64();
        assert!(mended > score, "{pointer}: {score:?} to {mended:?}");
        score = mended;
    }
}

#[test]
fn nonsense_in_every_field_is_reported_and_hides_nothing() {
    let junk = [
        json!(null),
        json!(7),
        json!("x"),
        json!([[]]),
        json!({"type": 1, "properties": [], "$ref": 2, "required": "a"}),
    ];
    let fields = ["name", "description", "inputSchema", "outputSchema", "annotations"];
    let mut tools: Vec<_> = fields
        .iter()
        .flat_map(|field| junk.iter().map(move |value| tool(json!({*field: value}))))
        .collect();
    tools.extend(junk.clone());
    let report = Project::new()
        .audit(
            &json!({"tools": tools, "prompts": junk, "resources": junk}),
            &["--output", "html=a", "--output", "sarif=b"],
        )
        .json();
    assert_eq!((&report["toolCount"], &report["grade"]), (&json!(30), &json!("F")));
}

#[test]
fn a_read_only_tool_is_not_accused_for_a_noun_or_for_what_it_tells_of() {
    for (name, description, is_accused) in [
        ("stop_times", "Stop times for one bus route, by day.", false),
        ("update_history", "Update history of a device.", false),
        ("write_query", "Writes a SQL query for a question; does not run it.", false),
        (
            "get_policy",
            "Get the policy. Old backups are permanently deleted, and this cannot be undone.",
            false,
        ),
        ("update_status", "Update status of a ticket.", true),
        ("get_message", "Get a message and permanently delete it.", true),
    ] {
        let report = audit(json!([tool(json!({"name": name, "description": description}))]));
        assert_eq!(alarms(&report).contains(&"annotation-mismatch"), is_accused, "{name}");
    }
}

#[test]
fn a_warning_is_kept_for_what_probably_misleads() {
    let object = |value: Value, required: &[&str]| json!({"inputSchema": {"type": "object", "properties": {"options": value}, "required": required}});
    let long = |length: usize| json!({"description": format!("Return one order. {}", "international ".repeat(400))[..length]});
    let any = ["string", "number", "object", "array"];
    for (id, warned, spared) in [
        (
            "undescribed-params",
            object(json!({"type": "object"}), &["options"]),
            object(json!({"type": "object"}), &[]),
        ),
        (
            "array-without-items",
            object(json!({"type": ["array", "null"]}), &[]),
            object(json!({"type": any}), &[]),
        ),
        ("bloated-description", long(4_300), long(4_150)),
        (
            "stale-tool-reference",
            json!({"description": "Use the `get_orders` tool first."}),
            json!({"description": "Use the `get_roots` tool first."}),
        ),
    ] {
        let is_alarm = |fields: Value| alarms(&audit(json!([tool(fields)]))).contains(&id);
        assert_eq!([is_alarm(warned), is_alarm(spared)], [true, false], "{id}");
    }
}

#[test]
fn each_field_of_a_listed_entry_is_checked_and_names_the_clients_that_refuse_it() {
    let resource =
        json!({"uri": "tides://today", "name": "today", "description": "The tides.", "_meta": []});
    let listing = json!({"tools": [tool(json!({"icons": [{"src": "a.png", "sizes": "48x48"}]}))], "resources": [resource]});
    let report = Project::new().audit(&listing, &[]).json();
    let found = findings(&report, "invalid-definition");
    let mut pointers: Vec<_> = found.iter().map(|own| own["pointer"].as_str().unwrap()).collect();
    pointers.sort();
    assert_eq!(pointers, ["/_meta", "/icons/0/sizes"]);
    assert!(found.iter().all(|own| own["impacts"].to_string().contains("sdk-typescript")));
}

#[test]
fn a_root_whose_properties_or_required_is_mistyped_breaks_the_sdk() {
    for (key, value) in [("properties", json!([])), ("required", Value::Null)] {
        let listing = json!([tool(json!({"inputSchema": {"type": "object", key: value}}))]);
        let report = Project::new().audit(&listing, &[]).json();
        assert!(
            findings(&report, "invalid-schema")[0]["clients"]
                .to_string()
                .contains("sdk-typescript")
        );
    }
}
