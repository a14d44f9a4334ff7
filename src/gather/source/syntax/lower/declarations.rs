//! What gives a name to something: variables, functions, classes and imports.

use super::{Lowerer, at, children, field};
use crate::gather::source::syntax::nodes::Node;
use crate::gather::source::syntax::strings::dedent;
use crate::gather::source::syntax::{Bind, Class, Expr, Function, Kind, Language, Marks};
use crate::util::text::{among, regex};

/// The kinds of node for a member or an item of something else.
const PARTS: &str = "member_expression attribute subscript_expression subscript index_expression \
    selector_expression field_expression";

/// Marks the functions among `members` as methods of `owner`.
fn adopt(members: &mut [Expr], owner: &str) {
    for member in members {
        if let Kind::Function(function) = &mut member.kind {
            function.owner = owner.into();
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn names(&self, pattern: Node) -> Vec<(String, Option<String>)> {
        let text = self.source(pattern).to_owned();
        match pattern.kind() {
            "identifier" | "property_identifier" | "field_identifier" => vec![(text, None)],
            "shorthand_property_identifier_pattern" | "shorthand_field_identifier" => {
                vec![(text.clone(), Some(text))]
            }
            "pair_pattern" => {
                let key = field(pattern, &["key"]).map(|key| self.source(key).to_owned());
                field(pattern, &["value"])
                    .map(|value| self.names(value))
                    .unwrap_or_default()
                    .into_iter()
                    .map(|(name, inner)| (name, inner.or(key.clone())))
                    .collect()
            }
            "object_assignment_pattern" | "assignment_pattern" => {
                field(pattern, &["left"]).map(|left| self.names(left)).unwrap_or_default()
            }
            // `exports.NAME =`, `self.name =` and a compiled enum's `Kinds["A"] =` define a name too.
            "member_expression" | "attribute" | "subscript_expression" => {
                let defines = regex!(r#"(?a)^(?:exports|this|self)\.\w+$|^[A-Z]\w*\["\w+"\]$"#);
                let name = text.split(['.', '"']).nth(1).filter(|_| defines.is_match(&text));
                name.map(|name| (name.to_owned(), None)).into_iter().collect()
            }
            "subscript" | "index_expression" | "selector_expression" | "field_expression" => {
                Vec::new()
            }
            _ if text.len() > 2_000 => Vec::new(),
            _ => children(pattern)
                .into_iter()
                .filter(|child| Some(*child) != field(pattern, &["type"]))
                .flat_map(|child| self.names(child))
                .collect(),
        }
    }

    pub(super) fn bind(&mut self, node: Node) -> Kind {
        let target = field(node, &["left", "name", "pattern", "property"]);
        let mut value = self.part(node, &["right", "value", "tag"]);
        let is_go_sum = field(node, &["operator"]).is_some_and(|sign| sign.kind() == "+=");
        if node.kind().starts_with("augmented") || is_go_sum {
            value = Some(at(
                node,
                Kind::Join(
                    target.map(|target| self.lower(target)).into_iter().chain(value).collect(),
                ),
            ));
        }
        let names = match (target, node.kind()) {
            (Some(target), _) => self.names(target),
            (None, "field_declaration") => Vec::new(),
            (None, _) => self.names(node),
        };
        let is_part = |target: &Node| among(target.kind(), PARTS);
        // Go puts even one target in a list.
        let part = target.and_then(|target| match target.kind() {
            "expression_list" => target.named_children().next().filter(is_part),
            _ => Some(target).filter(is_part),
        });
        Kind::Bind(Box::new(Bind {
            names,
            target: part.map(|part| self.lower(part)),
            annotation: self.part(node, &["type"]),
            value,
            marks: Marks::default(),
        }))
    }

    fn body(&mut self, node: Node) -> (Vec<Expr>, Marks) {
        let mut body = match field(node, &["body"])
            .or_else(|| children(field(node, &["type"])?).first().copied())
        {
            Some(block)
                if block.kind().ends_with("block")
                    || block.kind().ends_with("_body")
                    || block.kind().ends_with("_list") =>
            {
                self.block(block)
            }
            Some(value) => vec![at(value, Kind::Return(vec![self.lower(value)]))],
            None => Vec::new(),
        };
        let mut marks = Marks::default();
        if let (Language::Python, Some(Expr { kind: Kind::Text(doc), .. })) =
            (self.language, body.first_mut())
        {
            *doc = dedent(doc);
            marks.doc = Some(body.remove(0));
        }
        marks.decorators =
            node.fields("decorator").map(|decorator| self.lower(decorator)).collect();
        (body, marks)
    }

    /// Go declares several at once in `a, b string`.
    fn parameter(&mut self, node: Node) -> Vec<Expr> {
        let mut all = vec![at(node, self.bind(node))];
        for name in node.fields("name").skip(1) {
            let (names, annotation) = (self.names(name), self.part(node, &["type"]));
            all.push(at(node, Kind::Bind(Box::new(Bind { names, annotation, ..Bind::default() }))));
        }
        all
    }

    pub(super) fn function(&mut self, node: Node) -> Kind {
        let declared = field(node, &["parameters"])
            .map(children)
            .unwrap_or_default()
            .into_iter()
            .chain(field(node, &["parameter"]));
        let declared = declared.filter(|parameter| {
            !parameter.kind().ends_with("separator")
                && !matches!(parameter.kind(), "self_parameter" | "attribute_item")
        });
        let parameters = declared.flat_map(|parameter| self.parameter(parameter)).collect();
        let (name, (body, marks)) = (field(node, &["name"]), self.body(node));
        let receiver = field(node, &["receiver"]).and_then(|list| list.named_children().next());
        let of_receiver = |part: &str| self.bare_name(receiver.and_then(|own| field(own, &[part])));
        Kind::Function(Box::new(Function {
            owner: of_receiver("type"),
            receiver: of_receiver("name"),
            name: name.map_or("", |name| self.source(name)).into(),
            name_at: name.unwrap_or(node).start(),
            parameters,
            body,
            marks,
        }))
    }

    pub(super) fn class(&mut self, node: Node) -> Kind {
        let heritage = field(node, &["superclasses"])
            .or_else(|| children(node).into_iter().find(|child| child.kind() == "class_heritage"));
        let bases = heritage.map(|heritage| self.all(heritage)).unwrap_or_default();
        let (mut body, marks) = self.body(node);
        let name = self.bare_name(field(node, &["name"]));
        adopt(&mut body, if name.is_empty() { "class" } else { &name });
        Kind::Class(Box::new(Class { name, bases, body, marks }))
    }

    /// Rust's `impl` block.
    pub(super) fn methods(&mut self, node: Node) -> Kind {
        let (mut body, _) = self.body(node);
        adopt(&mut body, &self.bare_name(field(node, &["type"])));
        Kind::Other("", body)
    }

    /// "Shop" for `*Shop` and `Shop<T>`.
    fn bare_name(&self, node: Option<Node>) -> String {
        let text = node.map_or("", |node| self.source(node)).trim_start_matches('*');
        text.split(['<', '[']).next().unwrap_or_default().to_owned()
    }

    pub(super) fn import(&mut self, node: Node) -> Kind {
        let module =
            field(node, &["source", "module_name"]).map_or("", |module| self.source(module));
        let text = self.source(node).replacen(module, "", 1);
        let words = text.split(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | '*')));
        let mut words = words.filter(|word| !matches!(*word, "" | "import" | "from" | "type"));
        let mut names: Vec<(String, String)> = Vec::new();
        while let Some(word) = words.next() {
            match names.last_mut().filter(|_| word == "as") {
                Some((local, _)) => *local = words.next().unwrap_or_default().into(),
                None => names.push((word.into(), word.into())),
            }
        }
        Kind::Import(names, module.trim_matches(['"', '\'']).into())
    }
}
