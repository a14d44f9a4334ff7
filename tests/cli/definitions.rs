//! How faults in definitions are reported and scored. What each rule flags is in `tests/cases`.

use serde_json::{Value, json};

use crate::support::*;

fn audit(tools: impl IntoIterator<Item = Value>) -> Value {
    Project::new().audit(&tools.into_iter().collect(), &[]).json()
}

fn score(report: &Value) -> u64 {
    report["overall"].as_u64().unwrap()
}

/// A tool with no annotations, all of whose `properties` are required.
fn taking(name: &str, description: &str, properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().unwrap().keys().collect();
    let schema = json!({"type": "object", "properties": properties, "required": required});
    json!({"name": name, "description": description, "inputSchema": schema})
}

fn text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

#[test]
fn a_closed_list_in_prose_gets_its_enum() {
    let report = audit([tool_with(json!({"size": text("One of 'small', 'large'")}))]);
    let fix = findings(&report, "choices-in-prose")[0]["fix"].as_str().unwrap();
    assert!(fix.contains(r#""enum":["small","large"]"#), "{fix}");
}

#[test]
fn a_misplaced_schema_is_one_finding_with_its_correction() {
    let inner = json!({"type": "object", "properties": {"id": text("A parcel's number.")}, "required": ["id"], "additionalProperties": false});
    let report = audit([tool(json!({"inputSchema": {"type": "object", "properties": inner}}))]);
    assert_eq!(alarms(&report), ["nested-schema"]);
    assert!(report["findings"][0]["fix"].as_str().unwrap().contains(&inner.to_string()));
}

#[test]
fn overlapping_tools_are_one_finding() {
    let report = audit(
        [
            ("get_order", "Return one order with its items."),
            ("fetch_order", "Return one order with its items."),
            ("read_order", "Return one order with its items."),
            ("get_van", "Show where a delivery van is parked and who drives it today."),
            ("list_docks", "List the docks that are free."),
            ("count_crates", "Count the crates in a bay."),
        ]
        .map(|(name, description)| taking(name, description, json!({}))),
    );
    let found = findings(&report, "overlapping-tools");
    assert_eq!((found.len(), &found[0]["related"]), (1, &json!(["fetch_order", "read_order"])));
}

#[test]
fn filler_scores_as_no_description_does() {
    const WORDS: [&str; 11] = [
        "amber", "ladder", "quiet", "harbor", "violin", "meadow", "copper", "tulip", "walnut",
        "ember", "fjord",
    ];
    let described = |of_tool: &dyn Fn(usize) -> String, of_parameter: &str| {
        let names = ["get_van", "list_docks", "find_route", "count_crates", "show_gate"];
        score(&audit(names.iter().enumerate().map(|(index, name)| {
            taking(name, &of_tool(index), json!({"since": text(of_parameter)}))
        })))
    };
    let nothing = described(&|_| String::new(), "");
    let salad = |index: usize| {
        (0..7).map(|at| WORDS[(at * (index + 1) + index) % 11]).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(described(&salad, "The value."), nothing);
    assert_eq!(
        described(&|_| "Helps the user to reach a goal.".into(), "The since parameter"),
        nothing
    );
    assert_eq!(described(&|index| ["TODO", ""][index % 2].into(), "TODO"), nothing);
}

#[test]
fn a_guess_rules_out_an_a_and_a_broken_client_always_shows() {
    let sound = |n: usize| {
        tool(
            json!({"name": format!("count_bay_{n}"), "description": format!("Return how full bay {n} is: its crates, free slots and weight in kg.")}),
        )
    };
    let beside = |odd: Value| score(&audit((0..30).map(sound).chain([odd])));
    assert!(beside(tool_with(json!({"since": text("First day, as YYYY-MM-DD.")}))) >= 90);
    assert!(beside(tool_with(json!({"since": {"type": "string"}}))) < 90);

    // The context is far the weakest, and holds the score down either way.
    let heavy = |tags: Value| {
        let mut heavy = tool_with(json!({"tags": tags}));
        heavy["description"] =
            format!("Find parcels. {}", "Deliver crates early. ".repeat(6_000)).into();
        beside(heavy)
    };
    let with_items = heavy(
        json!({"type": "array", "items": {"type": "string"}, "description": "Labels to match."}),
    );
    assert!(heavy(json!({"type": "array", "description": "Labels to match."})) < with_items);
}

#[test]
fn a_report_says_where_the_server_stands() {
    let project = Project::new();
    let standing = &project.audit(&json!([tool(json!({}))]), &[]).json()["standing"];
    let (rank, servers) = (&standing["tokensPerTool"], &standing["servers"]);
    assert_eq!((&rank["fewerThan"], &rank["moreThan"]), (&json!(95), &json!(0)));
    let sentence = format!("Fewer tokens a tool than 95% of {servers} published servers");
    assert!(project.run(&["head.json"]).stdout.contains(&sentence));
}

#[test]
fn a_fuller_description_scores_higher() {
    let described = |of_tool: &str, of_shelf: &str| {
        score(&audit([taking("get_stock", of_tool, json!({"shelf": text(of_shelf)}))]))
    };
    let full = "Return the count, weight and expiry of each item, newest first. Reserved items are left out.";
    let scores = [
        described("Get the stock today.", ""),
        described("Get the stock today.", "Shelf name"),
        described(full, "Shelf name"),
        described(full, "The shelf's code, such as B-12."),
    ];
    assert!(
        scores.is_sorted() && scores[0] < scores[1] && scores[1] < 90 && scores[2] >= 90,
        "{scores:?}"
    );
}

#[test]
fn a_server_that_describes_no_parameter_gets_no_a_and_a_warning_only_if_many_are_obscure() {
    let verdicts = [6, 20].map(|count| {
        let fields = || (0..count).map(|n| (format!("knob{n}"), json!({"type": "string"})));
        let tools =
            [("peek_cells", "Return what the cells hold."), ("scan_rows", "Count the rows.")];
        let report = audit(tools.map(|(name, text)| taking(name, text, fields().collect())));
        (score(&report) < 90, alarms(&report).contains(&"many-undescribed-params"))
    });
    assert_eq!(verdicts, [(true, false), (true, true)]);
}

#[test]
fn a_finding_of_low_confidence_is_shown_and_neither_gates_nor_scores() {
    let run = |parameter: &str, args: &[&str]| {
        let schema = json!({"type": "object", "properties": {parameter: {"type": "string"}}, "required": [parameter]});
        let tool = json!({"name": "list_parcels", "description": "List the parcels of the depot, newest first.", "inputSchema": schema});
        Project::new().audit(&json!([tool]), &[&["--fail-on", "warn"], args].concat())
    };
    let (sure, doubtful) = (run("since", &[]), run("kind", &[]));
    assert_eq!((sure.code, doubtful.code), (1, 0));
    let (sure, doubtful) = (sure.json(), doubtful.json());
    let finding = findings(&doubtful, "undescribed-params")[0];
    assert_eq!(
        json!([finding["severity"], finding["confidence"], finding["points"]]),
        json!(["warn", "low", 0.0])
    );
    assert!(doubtful["overall"].as_u64() > sure["overall"].as_u64());
}
