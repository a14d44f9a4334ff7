//! Expands a schema's references and combinators into its normal form.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::{Budget, FAMILIES, Members, Schemas, Shape, members, spell};
use crate::model::schema::{self, Document};
use crate::util::json;

/// The most ways that several unions on one value are multiplied into. One union has no limit.
const MOST_PRODUCTS: usize = 256;
const DEEPEST_UNION: usize = 32;

/// The branch that a way takes at a `oneOf`.
#[derive(Clone, Copy)]
pub struct Branch {
    pub union: *const Value,
    pub index: usize,
    /// How many unions hold it.
    pub depth: usize,
}

/// One way to satisfy a schema: a branch of each of its unions.
#[derive(Clone, Default)]
pub struct Way<'a> {
    pub layers: Vec<&'a Value>,
    pub branches: Vec<Branch>,
    pub unread: Vec<(&'static str, &'a Value)>,
}

impl Way<'_> {
    fn and(&self, other: &Self) -> Self {
        Self {
            layers: [&self.layers[..], &other.layers].concat(),
            branches: [&self.branches[..], &other.branches].concat(),
            unread: [&self.unread[..], &other.unread].concat(),
        }
    }

    /// The types that every layer allows.
    fn kinds(&self) -> Vec<&'static str> {
        let typed: Vec<_> = self.layers.iter().map(|layer| schema::types(layer)).collect();
        let typed: Vec<_> = typed.into_iter().filter(|types| !types.is_empty()).collect();
        if typed.is_empty() && self.layers.iter().any(|layer| layer.get("properties").is_some()) {
            return vec!["object"];
        }
        let allows = |names: &[&str]| {
            typed.iter().all(|types| names.iter().any(|name| types.contains(name)))
        };
        let mut kinds: Vec<_> = FAMILIES.into_iter().filter(|kind| allows(&[kind])).collect();
        let mut steps = self.layers.iter().map(|layer| &layer["multipleOf"]);
        if steps.any(|step| schema::is_of_type(step, "integer")) {
            kinds.retain(|kind| *kind != "number");
        }
        if !kinds.contains(&"number") && allows(&["integer", "number"]) {
            kinds.push("integer");
        }
        kinds
    }

    /// The values of type `kind` that every `enum` and `const` allows.
    fn choices(&self, kind: &str) -> Option<BTreeSet<String>> {
        let lists = self.layers.iter().flat_map(|layer| {
            let only = layer.get("const").map(std::slice::from_ref);
            only.into_iter().chain(layer["enum"].as_array().map(Vec::as_slice))
        });
        let of_kind = |values: &[Value]| -> BTreeSet<_> {
            values.iter().filter(|value| schema::is_of_type(value, kind)).map(spell).collect()
        };
        lists.map(of_kind).reduce(|a, b| &a & &b).or_else(|| match kind {
            "boolean" => Some(["false".into(), "true".into()].into()),
            "null" => Some(["null".into()].into()),
            _ => None,
        })
    }
}

impl<'a> Schemas<'a> {
    /// These schemas, and all that they bring in through `$ref` and `allOf`.
    pub fn layers(&self, budget: &Budget) -> Vec<&'a Value> {
        let (mut layers, mut seen) = (Vec::new(), HashSet::new());
        let mut pending: Vec<_> = self.all.iter().rev().copied().collect();
        while let Some(schema) = pending.pop().filter(|_| budget.spend(1)) {
            if seen.insert(std::ptr::from_ref(schema)) {
                layers.push(schema);
                pending.extend(json::items(&schema["allOf"]).iter().rev());
                let target = schema["$ref"].as_str().and_then(|name| self.document.resolve(name));
                pending.extend(target.map(|(_, target)| target));
            }
        }
        layers
    }

    /// Whether they name a type or a definition that does not exist.
    pub fn is_broken(&self, budget: &Budget) -> bool {
        let is_type = |name: &&str| *name == "integer" || FAMILIES.contains(name);
        let is_broken = |layer: &&Value| {
            !schema::types(layer).iter().all(is_type)
                || layer["$ref"].as_str().is_some_and(|name| self.document.resolve(name).is_none())
        };
        let layers = self.layers(budget);
        let branches = unions(&layers).flat_map(|(_, union)| json::items(union));
        layers.iter().copied().chain(branches).any(|layer| is_broken(&layer))
    }

    pub fn shapes(&self, budget: &Budget) -> Vec<Shape<'a>> {
        shapes_of(self.document, self.ways(&mut Vec::new(), budget), budget)
    }

    /// `within` holds the unions that are being multiplied out around these schemas.
    fn ways(&self, within: &mut Vec<&'a Value>, budget: &Budget) -> Vec<Way<'a>> {
        let layers = self.layers(budget);
        let refuses_all = |layer: &&Value| {
            let not = &layer["not"];
            **layer == false || *not == true || not.as_object().is_some_and(|not| not.is_empty())
        };
        let is_circular = unions(&layers)
            .any(|(_, union)| within.iter().any(|outer| std::ptr::eq(*outer, union)));
        if is_circular || budget.is_spent() || layers.iter().any(refuses_all) {
            return Vec::new();
        }
        let mut ways = vec![Way { layers: layers.clone(), ..Way::default() }];
        for (keyword, union) in unions(&layers) {
            let is_shallow = within.len() < DEEPEST_UNION;
            let branches = is_shallow.then(|| self.branches(keyword, union, within, budget));
            match branches.filter(|all| ways.len() == 1 || ways.len() * all.len() <= MOST_PRODUCTS)
            {
                Some(branches) => {
                    let pairs = ways.iter().flat_map(|way| branches.iter().map(|own| way.and(own)));
                    ways = pairs.take_while(|way| budget.spend(way.layers.len())).collect();
                }
                None => ways.iter_mut().for_each(|way| way.unread.push((keyword, union))),
            }
        }
        // OpenAPI's spelling of a union with null.
        if layers.iter().any(|layer| layer["nullable"] == true) {
            let null = Self { document: self.document, all: Vec::new() }.of_kind("null");
            ways.push(Way { layers: null.all, ..Way::default() });
        }
        ways
    }

    fn branches(
        &self,
        keyword: &str,
        union: &'a Value,
        within: &mut Vec<&'a Value>,
        budget: &Budget,
    ) -> Vec<Way<'a>> {
        within.push(union);
        let mut all = Vec::new();
        for (index, branch) in json::items(union).iter().enumerate() {
            for mut way in
                (Self { document: self.document, all: vec![branch] }).ways(within, budget)
            {
                let taken = Branch { union, index, depth: within.len() };
                way.branches.extend((keyword == "oneOf").then_some(taken));
                all.push(way);
            }
        }
        within.pop();
        all
    }
}

impl<'a> Shape<'a> {
    /// The shapes of the values that fit this one and also `more`, from the same document.
    pub fn and(&self, more: Vec<&'a Value>, budget: &Budget) -> Vec<Self> {
        let ways = self.schemas(more).of_kind(self.kind).ways(&mut Vec::new(), budget);
        shapes_of(self.document, ways.iter().map(|way| self.way.and(way)).collect(), budget)
    }
}

fn unions<'a>(layers: &[&'a Value]) -> impl Iterator<Item = (&'static str, &'a Value)> {
    let slots = layers.iter().flat_map(|layer| ["anyOf", "oneOf"].map(|key| (key, &layer[key])));
    slots.filter(|(_, union)| union.is_array())
}

fn shapes_of<'a>(
    document: &'a Document<'a>,
    ways: Vec<Way<'a>>,
    budget: &Budget,
) -> Vec<Shape<'a>> {
    let mut shapes = Vec::new();
    for way in ways.iter().take_while(|_| budget.spend(1)) {
        for kind in way.kinds() {
            let choices = way.choices(kind);
            if choices.as_ref().is_some_and(BTreeSet::is_empty) {
                continue;
            }
            let members = match kind {
                "object" => Members::new(document, &way.layers, budget),
                _ => Members::default(),
            };
            let (way, validator) = (way.clone(), OnceCell::new());
            shapes.push(Shape { document, way, kind, choices, members, validator });
        }
    }
    members::share_required(&mut shapes);
    shapes
}
