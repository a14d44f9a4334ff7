//! Edits of a tool's definition: its annotations, its description and its parameters.

use serde_json::Value;

use super::FileEdits;
use super::code::Writer;
use crate::gather::source::syntax::{Expr, Kind, Program, Ref};
use crate::gather::source::tools::Found;
use crate::util::text::{among, regex};

const DRAFT: &str = "Draft by a model: check it, then delete this comment.";

pub fn annotate<'a>(
    program: &Program<'a>,
    tool: &Found<'a>,
    fields: &[(&'static str, Value)],
) -> Option<FileEdits> {
    let site = tool.sites.options.or(tool.sites.call)?;
    let mut out = Writer::new(program, site.file);
    let members = || fields.iter().map(|(key, value)| (*key, value));
    let coded: Vec<_> = members().map(|(key, value)| (key, out.literal(value))).collect();
    let has_hints =
        |own: &&Expr| own.named("readOnlyHint").or(own.named("destructiveHint")).is_some();
    let written = match tool.sites.options {
        Some(options) => options.expr.named("annotations"),
        None => site.expr.positional().find(has_hints),
    };
    if let Some(written) = written {
        // A constant may serve several tools.
        matches!(written.kind, Kind::Object(_) | Kind::Call(..)).then_some(())?;
        out.add_fields(site.to(written), &coded)?;
    } else if !tool.definition["annotations"].is_null() {
        return None;
    } else if tool.sites.options.is_none() {
        // `server.tool(name, description, schema, annotations, handler)`.
        let handler = site
            .expr
            .items()
            .last()
            .filter(|_| site.expr.last_name() == "tool" && !out.is_python)?;
        let gap = out.indent(handler.start).map_or(" ".into(), |indent| format!("\n{indent}"));
        out.insert(handler.start, format!("{},{gap}", out.object(members())));
    } else if out.is_python && !matches!(site.expr.kind, Kind::Object(_)) {
        let arguments =
            coded.iter().map(|(key, code)| format!("{key}={code}")).collect::<Vec<_>>().join(", ");
        let prefix = if site.expr.path().starts_with("types.") { "types." } else { "" };
        if prefix.is_empty() {
            out.import("mcp.types", "ToolAnnotations")?;
        }
        out.add_fields(site, &[("annotations", format!("{prefix}ToolAnnotations({arguments})"))])?;
    } else {
        out.add_fields(site, &[("annotations", out.object(members()))])?;
    }
    Some(out.finish())
}

pub fn describe<'a>(program: &Program<'a>, tool: &Found<'a>, text: &str) -> Option<FileEdits> {
    let site = tool.sites.options.or(tool.sites.call)?;
    let mut out = Writer::new(program, site.file);
    let code = out.literal(&text.into());
    let written = match tool.sites.options {
        Some(options) => options.expr.named("description"),
        None => site.expr.positional().nth(1),
    };
    match written {
        Some(Expr { kind: Kind::Text(_), start, end }) => out.replace(*start..*end, code),
        Some(_) => return None,
        None => out.add_fields(tool.sites.options?, &[("description", code)])?,
    }
    let source = &program.files[site.file].text;
    let line = source[..site.expr.start].rfind('\n').map_or(0, |end| end + 1);
    let indent = &source[line..source.len() - source[line..].trim_start().len()];
    out.insert(line, format!("{indent}{} {DRAFT}\n", if out.is_python { "#" } else { "//" }));
    Some(out.finish())
}

/// The schema of a property that is written out as JSON.
fn json_of(property: Ref) -> Option<Ref> {
    match &property.expr.kind {
        Kind::Field(_, value) if matches!(value.kind, Kind::Object(_)) => Some(property.to(value)),
        _ => None,
    }
}

pub fn add_keyword<'a>(
    program: &Program<'a>,
    property: Ref<'a>,
    keyword: &str,
    value: &Value,
) -> Option<FileEdits> {
    let mut out = Writer::new(program, property.file);
    out.add_fields(json_of(property)?, &[(keyword, out.literal(value))])?;
    Some(out.finish())
}

pub fn choices<'a>(
    program: &Program<'a>,
    property: Ref<'a>,
    values: &[String],
) -> Option<FileEdits> {
    if json_of(property).is_some() {
        return add_keyword(program, property, "enum", &values.into());
    }
    let mut out = Writer::new(program, property.file);
    let list = out.literal(&values.into());
    match &property.expr.kind {
        Kind::Field(_, schema) => {
            let mut base = &**schema;
            while among(base.last_name(), "describe optional default nullable nullish") {
                base = base.receiver()?;
            }
            let zod =
                base.path().strip_suffix(".string").filter(|_| base.items().is_empty())?.to_owned();
            out.replace(base.start..base.end, format!("{zod}.enum({list})"));
        }
        Kind::Bind(bind) if out.is_python => {
            let hint = property.to(bind.annotation.as_ref()?);
            let found = regex!(r"^(?:Annotated\[\s*)?(?:Optional\[)?(str)\b")
                .captures(program.source(hint))?
                .get(1)?;
            out.import("typing", "Literal")?;
            out.replace(
                hint.expr.start + found.start()..hint.expr.start + found.end(),
                format!("Literal{list}"),
            );
        }
        _ => return None,
    }
    Some(out.finish())
}

/// A default in a JSON schema is only more prose: the handler may use either. So that one is left.
pub fn reword<'a>(
    program: &Program<'a>,
    tool: &Found<'a>,
    property: Ref<'a>,
    old: &str,
    new: &str,
) -> Option<FileEdits> {
    let doc = || {
        let handler = tool.handler?;
        Some(handler.to(handler.expr.as_function()?.marks.doc.as_ref()?))
    };
    let holder = [Some(property), doc()]
        .into_iter()
        .flatten()
        .find(|own| program.source(*own).contains(old))?;
    let found: Vec<_> = program.source(holder).match_indices(old).collect();
    let [(at, _)] = found[..] else { return None };
    let (mut out, start) = (Writer::new(program, holder.file), holder.expr.start + at);
    out.replace(start..start + old.len(), new);
    json_of(property).is_none().then(|| out.finish())
}
