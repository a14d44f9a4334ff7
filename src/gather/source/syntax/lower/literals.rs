//! Strings with their holes, and the arguments of Rust's macros.

use super::{DEEPEST, Lowerer, at, children};
use crate::gather::source::syntax::nodes::Node;
use crate::gather::source::syntax::strings::unescape;
use crate::gather::source::syntax::{Expr, Kind};
use crate::util::text::regex;

impl Lowerer<'_> {
    pub(super) fn string(&mut self, node: Node) -> Kind {
        let text = self.source(node);
        let Some(open) = text.find(['"', '\'', '`']) else { return Kind::Text(String::new()) };
        let quotes = if text[open..].starts_with("\"\"\"") || text[open..].starts_with("'''") {
            3
        } else {
            1
        };
        let is_raw = text[..open].contains(['r', 'R']) || node.kind() == "raw_string_literal";
        let literal = |raw: &str| {
            Kind::Text(if is_raw { raw.to_owned() } else { unescape(&raw.replace("\r\n", "\n")) })
        };
        let (mut from, end) = (
            node.start() + open + quotes,
            node.end().saturating_sub(quotes + text[..open].matches('#').count()),
        );
        let mut parts = Vec::new();
        for hole in children(node)
            .into_iter()
            .filter(|child| matches!(child.kind(), "interpolation" | "template_substitution"))
        {
            parts.push(at(node, literal(self.text.get(from..hole.start()).unwrap_or_default())));
            parts.extend(children(hole).first().map(|inner| self.lower(*inner)));
            from = hole.end();
        }
        let last = literal(self.text.get(from..end).unwrap_or_default());
        if parts.is_empty() {
            last
        } else {
            Kind::Join(parts.into_iter().chain([at(node, last)]).collect())
        }
    }

    /// The arguments of a Rust macro or attribute, which tree-sitter leaves as tokens.
    pub(super) fn tokens(&mut self, tree: Node) -> Vec<Expr> {
        let all: Vec<_> = tree.children().collect();
        let groups = all
            .get(1..all.len().saturating_sub(1))
            .unwrap_or_default()
            .split(|token| token.kind() == ",");
        let mut arguments = Vec::new();
        for group in groups.filter(|_| self.depth <= DEEPEST).collect::<Vec<_>>() {
            let Some((first, last)) = group.first().zip(group.last()) else { continue };
            self.depth += 1;
            let kind = match group {
                [key, equals, value] if equals.kind() == "=" => {
                    Kind::Field(self.source(*key).into(), Box::new(self.lower(*value)))
                }
                [key, equals, name, _, inner]
                    if equals.kind() == "=" && self.source(*name) == "concat" =>
                {
                    let parts = Kind::Join(self.tokens(*inner));
                    Kind::Field(self.source(*key).into(), Box::new(at(*inner, parts)))
                }
                [key, inner] if inner.kind() == "token_tree" => Kind::Field(
                    self.source(*key).into(),
                    Box::new(at(*inner, Kind::Object(self.tokens(*inner)))),
                ),
                [single] => self.lower(*single).kind,
                [object, dot, name] if dot.kind() == "." => {
                    Kind::Member(Box::new(self.lower(*object)), self.source(*name).into())
                }
                _ => Kind::Other(
                    "",
                    group
                        .iter()
                        .filter(|token| token.is_named())
                        .map(|token| self.lower(*token))
                        .collect(),
                ),
            };
            self.depth -= 1;
            if let Kind::Text(format) = &kind {
                // format!("{name}") takes `name` from around it.
                let captured: Vec<_> = regex!(r"(?a)\{(\w+)[:}]")
                    .captures_iter(format)
                    .map(|groups| at(*first, Kind::Name(groups[1].into())))
                    .collect();
                arguments.push(at(*first, kind));
                arguments.extend(captured);
            } else {
                arguments.push(Expr { kind, start: first.start(), end: last.end() });
            }
        }
        arguments
    }
}
