//! Compiles `data/*.toml` into Rust statics, one module for each file. data/README.md has the format.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use toml::{Table, Value};

/// The keys of a row whose values are patterns.
const PATTERN_KEYS: [&str; 4] = ["any", "cue", "unless", "explained_by"];

pub fn compile(folder: &Path) -> Result<String> {
    let mut paths: Vec<_> = folder.read_dir()?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|end| end == "toml"));
    paths.sort();
    let mut files = Vec::new();
    for path in &paths {
        let table: Table =
            std::fs::read_to_string(path)?.parse().context(path.display().to_string())?;
        files.push((path.file_stem().unwrap_or_default().to_string_lossy(), table));
    }
    let mut parts = Table::new();
    for (name, part) in files.iter().flat_map(|(_, file)| entries(file, "parts")) {
        ensure!(parts.insert(name.clone(), part.clone()).is_none(), "two parts are named {name}");
    }
    let mut code = String::new();
    for (name, file) in &files {
        let module = module(file, &parts).with_context(|| format!("data/{name}.toml"))?;
        writeln!(code, "pub mod {name} {{\n{module}}}")?;
    }
    Ok(code)
}

fn entries<'a>(file: &'a Table, kind: &str) -> impl Iterator<Item = (&'a String, &'a Value)> {
    file.get(kind).and_then(Value::as_table).into_iter().flatten()
}

fn module(file: &Table, parts: &Table) -> Result<String> {
    let flags = file.get("flags").and_then(Value::as_str).unwrap_or_default();
    let (mut code, mut tests) = (String::new(), String::new());
    for (name, entry) in entries(file, "words") {
        let list = entry.get("list").and_then(Value::as_str).context(name.clone())?;
        let list = list.split_whitespace().collect::<Vec<_>>().join(" ");
        writeln!(code, "pub const {name}: &str = {list:?};")?;
        tests += &test(name, entry, &format!("super::has_word({name}, text)"))?;
    }
    for (name, entry) in entries(file, "patterns") {
        let source =
            format!("(?{flags}){}", expand(entry.get("any").context(name.clone())?, parts, 0)?);
        writeln!(
            code,
            "pub static {name}: super::Pattern = super::Pattern::new({source:?}, &[]);"
        )?;
        tests += &test(name, entry, &format!("{name}.is_match(text)"))?;
    }
    for (name, rows) in entries(file, "tables") {
        let mut rows = rows.as_array().context(name.clone())?.clone();
        for (index, entry) in rows.iter_mut().enumerate() {
            let check = format!("super::row_matches({name}, {index}, text)");
            tests += &test(&format!("{name}_{index}"), entry, &check)?;
            let row = entry.as_table_mut().context(name.clone())?;
            row.retain(|key, _| key != "matches" && key != "ignores");
            for (key, value) in
                row.iter_mut().filter(|(key, _)| PATTERN_KEYS.contains(&key.as_str()))
            {
                // A cue meets text in lower case, which spares it the cost of case folding.
                let flags = if key == "cue" { "a" } else { flags };
                *value = format!("(?{flags}){}", expand(value, parts, 0)?).into();
            }
        }
        writeln!(code, "pub const {name}: &str = {:?};", serde_json::to_string(&rows)?)?;
    }
    Ok(code + &tests)
}

/// A pattern, or a list of alternatives, with each `{NAME}` replaced by that part as one group.
fn expand(value: &Value, parts: &Table, depth: usize) -> Result<String> {
    ensure!(depth < 8, "a part holds itself");
    let Some(text) = value.as_str() else {
        let each = value.as_array().context("not a pattern")?.iter();
        let each: Result<Vec<_>> = each.map(|own| expand(own, parts, depth)).collect();
        return Ok(each?.join("|"));
    };
    let mut pieces = text.split('{');
    let mut out = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_name = |name: &str| {
            name.len() > 2 && name.bytes().all(|b| b.is_ascii_uppercase() || b == b'_')
        };
        match piece.split_once('}').filter(|(name, _)| is_name(name) && !out.ends_with(r"\x")) {
            Some((name, rest)) => {
                let part = parts.get(name).with_context(|| format!("no part is named {name}"))?;
                write!(out, "(?:{}){rest}", expand(part, parts, depth + 1)?)?;
            }
            None => write!(out, "{{{piece}")?,
        }
    }
    Ok(out)
}

/// A test that `check` holds for each `text` that the entry matches, and for none that it ignores.
fn test(name: &str, entry: &Value, check: &str) -> Result<String> {
    let mut code = format!("#[test]\nfn {}() {{\n", name.to_lowercase());
    for (key, sign) in [("matches", ""), ("ignores", "!")] {
        let texts = entry.get(key).and_then(Value::as_array).into_iter().flatten();
        let texts: Vec<_> = texts.filter_map(Value::as_str).collect();
        if texts.is_empty() {
            bail!("{name} needs an example under `{key}`");
        }
        writeln!(
            code,
            "{texts:?}.iter().for_each(|text| assert!({sign}{check}, \"{key}: {{text}}\"));"
        )?;
    }
    Ok(code + "}\n")
}
