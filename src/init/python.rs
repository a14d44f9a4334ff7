//! Python projects: the install and start commands. Nothing is installed outside the project's own
//! virtual environment.

use toml::{Table, Value};

use super::programs::{Program, server_among};
use super::project::{Place, Recipe, action};
use crate::util::text::regex;

/// `--python` also serves an environment that was made without pip.
const PIP: &str =
    "(test -d .venv || python3 -m venv .venv) && python3 -m pip --python .venv install";

fn table<'a>(manifest: &'a Table, path: &[&str]) -> Option<&'a Table> {
    path.iter().try_fold(manifest, |table, key| table.get(*key)?.as_table())
}

pub fn recipe(place: &Place) -> Option<Recipe> {
    let manifest: Table =
        place.text("pyproject.toml").and_then(|text| text.parse().ok()).unwrap_or_default();
    let is_package = ["project", "build-system"].iter().any(|key| manifest.contains_key(*key));
    let is_locked =
        |lock: &str| is_package && place.ups().any(|up| place.has(&format!("{up}{lock}")));
    let pinned = place.text(".python-version").unwrap_or_default();
    let needed = table(&manifest, &["project"]).and_then(|project| project.get("requires-python"));
    let minor = minor_version(&pinned, needed.and_then(Value::as_str).unwrap_or_default());
    let version = format!("\"3.{minor}\"");
    let mut steps = vec![action("actions/setup-python@v7", &[("python-version", &version)])];
    let (build, runner) = match () {
        () if is_locked("uv.lock") => {
            steps = vec![action("astral-sh/setup-uv@v10.0.1", &[("enable-cache", "false")])];
            ("uv sync --frozen --no-dev --inexact".to_owned(), "uv run --no-sync ")
        }
        () if is_locked("poetry.lock") => {
            steps.push("- run: pipx install poetry".into());
            ("poetry install --only main".to_owned(), "poetry run ")
        }
        () if is_locked("pdm.lock") => {
            steps.push("- run: pipx install pdm".into());
            ("pdm sync --prod".to_owned(), "pdm run ")
        }
        () if is_package => (format!("{PIP} --editable ."), ".venv/bin/"),
        () if place.has("requirements.txt") => (format!("{PIP} -r requirements.txt"), ".venv/bin/"),
        () => return None,
    };
    let declared = [&["project", "scripts"][..], &["tool", "poetry", "scripts"]];
    let scripts = declared.iter().filter_map(|path| table(&manifest, path)).flatten();
    let scripts = scripts.map(|(name, target)| {
        let module = target.as_str().and_then(|own| own.split(':').next()).unwrap_or_default();
        Program::new(name, &module.replace('.', "/"), format!("{runner}{name}"))
    });
    let modules = modules(place).into_iter().map(|name| {
        Program::new(&name, &format!("{name}/__main__"), format!("{runner}python -m {name}"))
    });
    let package = [&["project"][..], &["tool", "poetry"]]
        .iter()
        .find_map(|path| table(&manifest, path)?.get("name")?.as_str());
    let server =
        server_among(scripts.chain(modules).collect(), package.unwrap_or_default(), place.code);
    let (commands, build) = (Vec::from_iter(server), Some(build));
    Some(Recipe { commands, build, steps, extensions: "py", ..Recipe::default() })
}

/// The packages that can be run with `python -m`.
fn modules(place: &Place) -> Vec<String> {
    let packages = ["src", "."].into_iter().flat_map(|folder| {
        let is_runnable = move |name: &String| place.has(&format!("{folder}/{name}/__main__.py"));
        place.entries(folder).into_iter().filter(is_runnable)
    });
    let mut names: Vec<_> = packages.collect();
    names.sort();
    names
}

/// The version that is pinned, or else a recent one that the project allows.
fn minor_version(pinned: &str, needed: &str) -> u32 {
    let minor = |text: &str| regex!(r"^[>=~ ]*3\.(\d+)").captures(text)?[1].parse::<u32>().ok();
    minor(pinned).unwrap_or(minor(needed).unwrap_or(0).max(12))
}
