//! Edits of the code that runs: how it returns an error, and how it builds a URL.
//!
//! The code is found by the text that the server was seen to send, so it may be in any file.

use super::code::Writer;
use super::{FileEdits, is_editable};
use crate::gather::source::syntax::{Expr, Kind, Language, Program, Ref, is_same_key};
use crate::gather::source::tools::Found;
use crate::gather::source::tree::Tier;
use crate::util::text::{any_among, regex, words};

/// The fewest letters of fixed text by which a piece of code is recognised.
const TELLING: usize = 4;

/// Calls `visit` on each expression of the editable files that hold `needle`.
fn each_expr<'a>(program: &Program<'a>, needle: &str, mut visit: impl FnMut(Ref<'a>)) {
    let files = (0..program.files.len())
        .filter(|file| is_editable(program, *file) && program.files[*file].text.contains(needle));
    for root in files.filter_map(|file| program.root(file)) {
        root.expr.walk(&mut |expr| visit(root.to(expr)));
    }
}

/// Flags the returns that gave `seen`, and each return of an error's text in the handler or one call from it.
pub fn flag_errors<'a>(
    program: &Program<'a>,
    tool: Option<&Found<'a>>,
    seen: &str,
) -> Vec<FileEdits> {
    let handler = tool.and_then(|tool| tool.handler);
    let own = handler.and_then(|handler| Some((handler, handler.expr.as_function()?.returns())));
    let mut values: Vec<_> =
        own.iter().flat_map(|(at, all)| all.iter().map(|own| at.to(own))).collect();
    let own_count = values.len();
    if let Some(handler) = handler {
        handler.expr.walk(&mut |expr| {
            let Kind::Call(callee, _) = &expr.kind else { return };
            if let Some((at, function)) = program.function(handler.to(callee)) {
                values.extend(function.returns().into_iter().map(|own| at.to(own)));
            }
        });
    }
    let near_count = values.len();
    let opening =
        seen.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()).unwrap_or("content");
    each_expr(program, opening, |at| {
        let is_known = |value: &&Expr| values.iter().any(|own| own.is(at.to(value)));
        if let Kind::Return(returned) = &at.expr.kind
            && let Some(value) = returned.first().filter(|own| !is_known(own))
        {
            values.push(at.to(value));
        }
    });
    let flag = |(index, value): (usize, Ref<'a>)| {
        let content =
            value.expr.named("content").and_then(|list| list.items().first()?.named("text"));
        let said = value.to(content.unwrap_or(value.expr));
        let text = program.text(said).unwrap_or_default().0;
        let fixed = text.split('…').next()?;
        let is_caught =
            || program.around(value).iter().any(|own| matches!(own.expr.kind, Kind::Catch(..)));
        // "Error rate: 2%" is a result.
        let says_error =
            regex!(r"(?i)^\W*(error( \w+ing\b[^:]*)?:|error \w+ing |failed to |an error occ)")
                .is_match(fixed)
                || regex!(r"(?i)^\W*(\w+ ){0,3}(error|failed)\b").is_match(fixed) && is_caught();
        let relays_exception = || {
            regex!(
                r"^(e|err|error)( instanceof Error|\.message$)|^(String|str)\((e|err|error|exc)\)$"
            )
            .is_match(program.source(said))
                && is_caught()
        };
        let is_error = match index < near_count {
            true => says_error || relays_exception(),
            false => says_error && seen.starts_with(fixed),
        };
        is_error.then_some(())?;
        let mut out = Writer::new(program, value.file);
        if content.is_some() {
            let is_result = matches!(value.expr.kind, Kind::Object(_)) && !out.is_python
                || value.expr.last_name() == "CallToolResult";
            let is_open = value.expr.positional().next().is_some();
            (is_result && !is_open && value.expr.named("isError").is_none()).then_some(())?;
            out.add_fields(value, &[("isError", out.literal(&true.into()))])?;
        } else {
            // A function's other callers may look at the text that it returns.
            let call = format!("{}(", handler?.expr.as_function()?.name);
            let sources = program.files.iter().filter(|file| file.tier == Tier::Source);
            let uses: usize = sources.map(|file| file.text.matches(&call).count()).sum();
            (out.is_python && index < own_count && uses == 1).then_some(())?;
            raise(program, value, &mut out)?;
        }
        Some(out.finish())
    };
    values.into_iter().enumerate().filter_map(flag).collect()
}

/// Turns `return text` into `raise ToolError(text)`, which the Python SDKs send with `isError`.
fn raise<'a>(program: &Program<'a>, value: Ref<'a>, out: &mut Writer<'a>) -> Option<()> {
    let import = regex!(r"(?m)^from (fastmcp|mcp\.server\.(?:fastmcp|mcpserver))\b");
    let mut files = [value.file].into_iter().chain(0..program.files.len());
    let module =
        files.find_map(|file| Some(import.captures(&program.files[file].text)?[1].to_owned()))?;
    let around = program.around(value);
    // In the body of a `try`, the handler's own `except` would take the exception.
    let count = |is: fn(&Kind) -> bool| around.iter().filter(|own| is(&own.expr.kind)).count();
    let is_caught = count(|kind| matches!(kind, Kind::Other("try_statement", _)))
        > count(|kind| matches!(kind, Kind::Catch(..)));
    let statement = around
        .iter()
        .rfind(|own| matches!(own.expr.kind, Kind::Return(_)))
        .filter(|_| !is_caught)?;
    let returned = program.source(*statement).strip_prefix("return")?.trim();
    out.import(&format!("{module}.exceptions"), "ToolError")?;
    out.replace(
        statement.expr.start..statement.expr.end,
        format!("raise ToolError({returned})").replace("\r\n", "\n"),
    );
    Some(())
}

/// Escapes `argument` wherever it is put into a text whose fixed parts up to there are those of `url`.
pub fn encode<'a>(program: &Program<'a>, argument: &str, url: &str) -> Vec<FileEdits> {
    let mut found = Vec::new();
    each_expr(program, argument, |at| {
        let Kind::Join(parts) = &at.expr.kind else { return };
        if parts
            .iter()
            .find(|part| !matches!(part.kind, Kind::Text(_)))
            .is_some_and(|root| any_among(&words(root.last_name()), "dir directory folder home"))
        {
            return;
        }
        let (mut rest, mut letters, mut is_segment) = (url, 0, false);
        for (index, part) in parts.iter().enumerate() {
            match &part.kind {
                Kind::Text(text) => {
                    let Some((_, after)) = rest.split_once(text.as_str()) else { return };
                    (rest, is_segment) =
                        (after, text.ends_with(['/', '=']) && !text.ends_with("//"));
                    // A short text is telling too if the path starts with it, as with "/v0/".
                    let opens_path = text.len() > 2
                        && url
                            .splitn(4, '/')
                            .nth(3)
                            .is_some_and(|path| format!("/{path}").starts_with(text));
                    letters += if opens_path {
                        TELLING
                    } else {
                        text.matches(char::is_alphabetic).count()
                    };
                    continue;
                }
                Kind::Name(name) | Kind::Member(_, name)
                    if is_segment && letters >= TELLING && is_same_key(name, argument) =>
                {
                    let goes_on = |next: &Expr| matches!(&next.kind, Kind::Text(text) if text.is_empty() || text.starts_with(['/', '?', '&']));
                    let is_escaped = regex!(r"(?i)encode|quote|escape")
                        .is_match(program.source(program.value(at.to(part))));
                    if parts.get(index + 1).is_none_or(goes_on) && !is_escaped {
                        found.extend(escaped(program, at, at.to(part)));
                    }
                }
                _ => {}
            }
            is_segment = false;
        }
    });
    found
}

fn escaped<'a>(program: &Program<'a>, template: Ref<'a>, value: Ref<'a>) -> Option<FileEdits> {
    let (mut out, code) = (Writer::new(program, value.file), program.source(value));
    let call = if program.language(value.file) == Language::Python {
        out.import("urllib.parse", "quote")?;
        // Before Python 3.12, an f-string cannot hold its own kind of quote.
        let empty = if program.source(template).ends_with('\'') { "\"\"" } else { "''" };
        format!("quote(str({code}), safe={empty})")
    } else {
        format!("encodeURIComponent({code})")
    };
    out.replace(value.expr.start..value.expr.end, call);
    Some(out.finish())
}
