//! Overwrite protection: an output path may hold only an earlier output, so a typo destroys nothing.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::util::environment::variable;
use crate::util::text::regex;
use crate::util::{files, json};

/// The start of the regular file at `path`, unless there is nothing to lose in it.
fn start_of(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    file.take(4_096).read_to_end(&mut bytes).ok()?;
    let text = encoding_rs::UTF_8.decode(&bytes).0.trim().to_owned();
    Some(text).filter(|text| !text.is_empty())
}

/// A snapshot that is cut short or holds a merge conflict counts too, since saving again mends it.
fn is_snapshot(path: &Path, start: &str) -> bool {
    match files::read_text(path).ok().and_then(|text| json::parse(&text).ok()) {
        Some(json::Parsed { value, .. }) => {
            value["schemaVersion"].is_u64()
                && value["tools"].is_array()
                && value.get("overall").is_none()
        }
        None => regex!(r#"^(<{7} .*\s*)?\{\s*"schemaVersion": *\d"#).is_match(start),
    }
}

pub fn check_snapshot(path: &Path) -> Result<()> {
    if start_of(path).is_some_and(|start| !is_snapshot(path, &start)) {
        bail!(
            "--save would overwrite {}, which is not a snapshot. Choose another name, or delete that file",
            path.display()
        );
    }
    Ok(())
}

pub fn check_reports(outputs: &[PathBuf]) -> Result<()> {
    const JSON: &str = r#"\{\s*"(schemaVersion": *\d+,\s*"(target|label|servers)|\$schema": *"[^"]*sarif|runs|version": *"2\.1\.0)"#;
    const MARKUP: &str = r"## (✅|❌)|<\?xml[^>]*>\s*<testsuite|<svg[^>]*(?i:mcp)|(?i:<!doctype html>(?s:.*)mcpcheck)";
    const TEXT: &str = r".*\n((stdio|Streamable HTTP|HTTP\+SSE|saved listing|source)( ·|\n)|  (healthy|warning|error|disabled) )|::(error|warning|notice)\b|mcpcheck: MCP Score: ";
    for path in outputs {
        let Some(start) = start_of(path) else { continue };
        let is_summary =
            variable("GITHUB_STEP_SUMMARY").is_some_and(|own| is_same_file(own.as_ref(), path));
        if !is_summary && !regex!(r"^({JSON}|{MARKUP}|{TEXT})", JSON, MARKUP, TEXT).is_match(&start)
        {
            bail!(
                "--output would overwrite {}, which is not a report. Choose another name, or delete that file",
                path.display()
            );
        }
    }
    Ok(())
}

/// Whether two paths, which need not exist, name one file.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    real(one) == real(other)
}
