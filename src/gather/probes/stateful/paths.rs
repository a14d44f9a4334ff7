//! The paths that a tool is given: a new one, one that another tool has made, or a sample.

use serde_json::Value;

use super::leaves::Leaf;
use super::recipe::{Kind, Recipe};
use crate::classify::operation::Operation;
use crate::classify::parameter::{Role, is_output};
use crate::gather::probes::plain_files::{is_about_files, takes_a_folder};
use crate::gather::probes::pool::singulars;
use crate::gather::sandbox::samples::{FOLDER, REPOSITORY};
use crate::model::evidence::MARKER;
use crate::util::data::stores::{FILE_NOUNS, PATH_ENDS};
use crate::util::hash;
use crate::util::text::{among, any_among, words};

/// The samples' folder, as a step writes it.
pub const SAMPLES: &str = "{{samples}}";
/// Each ending, and the words for a file of that kind.
const KINDS: [(&str, &str); 9] = [
    ("png", "png image picture photo media"),
    ("docx", "docx word"),
    ("xlsx", "xlsx excel workbook worksheet spreadsheet"),
    ("pdf", "pdf"),
    ("csv", "csv"),
    ("db", "sqlite database db"),
    ("md", "markdown md"),
    ("html", "html"),
    ("json", "json"),
];

pub fn is_a_path(recipe: &Recipe, leaf: &Leaf) -> bool {
    let is_an_end =
        leaf.words.len() == 1 && leaf.has_word(PATH_ENDS) && is_about_files(recipe.plan.tool);
    leaf.value.is_string() && (matches!(leaf.role, Some(Role::File | Role::Folder)) || is_an_end)
}

fn ending_in(text: &str) -> Option<&'static str> {
    let words = singulars(text);
    KINDS.iter().find(|(_, nouns)| any_among(&words, nouns)).map(|(ending, _)| *ending)
}

/// The likeliest first. `leaves` are all those of the call.
pub fn choices(recipe: &Recipe, earlier: &[Recipe], leaf: &Leaf, leaves: &[Leaf]) -> Vec<Value> {
    let tool = recipe.plan.tool;
    let is_a_repository = |own: &Leaf| {
        is_a_path(recipe, own)
            && own.role == Some(Role::Folder)
            && (own.has_word("repo repository") || any_among(&words(tool.name()), "git"))
    };
    if is_a_repository(leaf) {
        return vec![format!("{SAMPLES}/{REPOSITORY}").into()];
    } else if leaves.iter().any(is_a_repository) {
        return vec!["sample.txt".into()];
    }
    let is_a_folder = leaf.role == Some(Role::Folder) && takes_a_folder(tool.name(), &leaf.words);
    let is_first = leaves
        .iter()
        .find(|own| is_a_path(recipe, own))
        .is_some_and(|own| own.pointer == leaf.pointer);
    let makes_it = is_first
        && recipe.operation == Operation::Create
        && recipe.subject.last().is_none_or(|noun| among(noun, FILE_NOUNS));
    let is_its_output = leaf.flat.0.iter().any(|layer| is_output(&leaf.name, layer)) && !is_first
        || leaf.has_word("destination dest dst to new");
    let products = || earlier.iter().flat_map(|own| &own.products);
    let made =
        products().filter(|own| own.kind == if is_a_folder { Kind::Folder } else { Kind::File });
    let mut made: Vec<_> = made.filter_map(|own| own.value.as_str()).collect();
    // In `add_picture` and `convert_to_pdf`, the name's kind is that of another parameter.
    let is_this_one_s = |kind: &&str| {
        (is_its_output || !any_among(&words(tool.name()), "to"))
            && leaves.iter().all(|own| ending_in(&own.name) != Some(kind))
    };
    let named = ending_in(&leaf.name).or_else(|| ending_in(tool.name()).filter(is_this_one_s));
    // A description may speak of a result's format too, so what the server has made comes before it.
    let of_made = made.first().and_then(|path| path.rsplit_once('.')).map(|(_, ending)| ending);
    let described = || {
        ending_in(leaf.description)
            .or_else(|| ending_in(tool.description().lines().find(|line| !line.trim().is_empty())?))
    };
    let ending = if is_a_folder {
        String::new()
    } else {
        format!(".{}", named.or(of_made).or_else(described).unwrap_or("txt"))
    };
    made.retain(|path| path.ends_with(&ending));

    let marker = format!("{MARKER}{}", &hash::digest(&[tool.name(), &leaf.name])[..6]);
    let new = [format!("{SAMPLES}/{marker}{ending}"), format!("{marker}{ending}")];
    let sample = if is_a_folder { String::new() } else { format!("/sample{ending}") };
    let samples = [format!("{SAMPLES}{sample}"), format!("{FOLDER}{sample}")];
    let made = Vec::from_iter(made.first().map(|path| path.to_string()));
    let order = match () {
        () if makes_it || is_its_output => [&new[..], &made, &samples],
        () if is_a_folder && recipe.operation == Operation::Read => [&samples[..], &made, &[]],
        () => [&made[..], &samples, &new[..usize::from(recipe.operation < Operation::Read)]],
    };
    order.concat().into_iter().map(Value::from).collect()
}
